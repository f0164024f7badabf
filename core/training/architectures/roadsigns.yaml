# A detector that runs on whole frames at full resolution. Nothing in it looks at the whole picture,
# so it behaves the same on training tiles and on frames of any size. The backbone is the front of
# MobileNetV4-Conv-Small, layer for layer, so that it can start from ImageNet's weights.
nc: 2
reg_max: 8
activation: torch.nn.ReLU()
backbone:
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [32, 1, 1]]
  - [-1, 1, Conv, [96, 3, 2]]
  - [-1, 1, Conv, [64, 1, 1]] # 4: stride 8
  - [-1, 1, DWConv, [64, 5, 1, 1, False]]
  - [-1, 1, Conv, [192, 1, 1]]
  - [-1, 1, DWConv, [192, 5, 2]]
  - [-1, 1, Conv, [96, 1, 1, None, 1, 1, False]]
  - [-1, 4, InvertedResidual, [96, 192, 0, 3]]
  - [-1, 1, InvertedResidual, [96, 384, 3, 0]] # 10: stride 16
  - [-1, 1, DWConv, [96, 3, 1, 1, False]]
  - [-1, 1, Conv, [576, 1, 1]]
  - [-1, 1, DWConv, [576, 3, 2]]
  - [-1, 1, Conv, [128, 1, 1, None, 1, 1, False]]
  - [-1, 1, InvertedResidual, [128, 512, 5, 5]]
  - [-1, 1, InvertedResidual, [128, 512, 0, 5]]
  - [-1, 1, InvertedResidual, [128, 384, 0, 5]] # 17: stride 32
head:
  - [-1, 1, Conv, [96, 1, 1]] # 18
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 10], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]]
  - [-1, 1, Bottleneck, [64]] # 22
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 4], 1, Concat, [1]]
  - [-1, 1, Conv, [40, 1, 1]]
  - [-1, 1, Bottleneck, [40]] # 26
  - [[26, 22, 18], 1, Detect, [nc]]
