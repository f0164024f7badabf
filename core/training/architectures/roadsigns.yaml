# A YOLO detector slim enough to run on whole frames at full resolution. It has no attention
# block, so it behaves the same on training tiles and on frames of any size.
nc: 12
reg_max: 8
backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [24, 3, 2]]
  - [-1, 1, Conv, [48, 3, 2]]
  - [-1, 1, C3k2, [48, False]] # 3: stride 8
  - [-1, 1, Conv, [96, 3, 2]]
  - [-1, 2, C3k2, [96, False]] # 5: stride 16
  - [-1, 1, Conv, [160, 3, 2]]
  - [-1, 2, C3k2, [160, False]]
  - [-1, 1, SPPF, [128, 5]] # 8: stride 32
head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 5], 1, Concat, [1]]
  - [-1, 1, C3k2, [80, False]] # 11
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 3], 1, Concat, [1]]
  - [-1, 1, C3k2, [48, False]] # 14
  - [[14, 11, 8], 1, Detect, [nc]]
