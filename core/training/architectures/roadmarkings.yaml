# A YOLO segmenter for the top-down view of the road, with a light mask head.
nc: 10
reg_max: 12
backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 2, C3k2, [64, False]] # 3: stride 8
  - [-1, 1, Conv, [128, 3, 2]]
  - [-1, 2, C2f, [128, True]] # 5: stride 16
  - [-1, 1, Conv, [160, 3, 2]]
  - [-1, 2, C3k2, [160, False]]
  - [-1, 1, SPPF, [128, 5]] # 8: stride 32
head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 5], 1, Concat, [1]]
  - [-1, 1, C3k2, [96, False]] # 11
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 3], 1, Concat, [1]]
  - [-1, 1, C3k2, [64, False]] # 14
  - [-1, 1, Conv, [64, 3, 2]]
  - [[-1, 11], 1, Concat, [1]]
  - [-1, 1, C3k2, [96, False]] # 17
  - [-1, 1, Conv, [96, 3, 2]]
  - [[-1, 8], 1, Concat, [1]]
  - [-1, 1, C3k2, [128, False]] # 20
  - [[14, 17, 20], 1, Segment, [nc, 24, 32]]
