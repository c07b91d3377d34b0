"""The first three stages of ResNet-18 (He et al., 2016), with the names that timm gives its weights."""

from torch import nn
from torch.nn import functional

PRETRAINED = "timm/resnet18.a1_in1k"
REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([nn.Conv2d(inputs, outputs, 1, 2, bias=False), nn.BatchNorm2d(outputs)])

    def forward(self, features):
        inner = functional.relu(self.bn1(self.conv1(features)), inplace=True)
        return functional.relu(self.bn2(self.conv2(inner)) + self.downsample(features), inplace=True)


class Stages(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))
        for early in (self.conv1, self.bn1, self.layer1):  # edges and grain need no relearning
            early.requires_grad_(False)

    def forward(self, picture):
        """The second and third stages' maps."""
        stem = functional.max_pool2d(functional.relu(self.bn1(self.conv1(picture)), inplace=True), 3, 2, 1)
        second = self.layer2(self.layer1(stem))
        return second, self.layer3(second)

    def load_pretrained(self):
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors", revision=REVISION))
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
