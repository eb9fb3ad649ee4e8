"""The convolutional recogniser, and the baseline that has the same layers but no program."""

import torch
from torch import Tensor, nn

from greedyq.prediction.addition.program import BASE

SYMBOLS = 20
_SCORE_DEVIATION = 3.0
_FEATURES = 96


def image_layers() -> nn.Sequential:
    """Maps [images, 1, 28, 28] to [images, 96]."""
    layers: list[nn.Module] = []
    for inputs, outputs, kernel, stride in ((1, 16, 5, 2), (16, 32, 3, 1), (32, 48, 3, 2), (48, 64, 3, 2)):
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    layers += [nn.Flatten(), nn.Linear(64 * 4 * 4, _FEATURES, bias=False), nn.BatchNorm1d(_FEATURES), nn.ReLU()]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def recognizer() -> nn.Module:
    """Scores the ten digits, for the program whose functions are given."""
    return nn.Sequential(image_layers(), nn.Linear(_FEATURES, BASE))


class SymbolRecognizer(nn.Module):
    """Scores symbols whose meaning the learned functions decide.

    With ten free scores, training settles on a few symbols that each stand for several digits. So there are spare
    symbols, and each one's score is standardised over the batch, which keeps it in use.
    """

    def __init__(self) -> None:
        super().__init__()
        scores = nn.Linear(_FEATURES, SYMBOLS, bias=False)
        self.layers = nn.Sequential(image_layers(), scores, nn.BatchNorm1d(SYMBOLS, affine=False))

    def forward(self, images: Tensor) -> Tensor:
        return _SCORE_DEVIATION * self.layers(images)


class NoProgram(nn.Module):
    """Reads all the digits of both numbers at once, and outputs each digit of the sum. Its length is fixed."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self.length, self.read = length, image_layers()
        self.head = nn.Sequential(
            nn.Linear(2 * length * _FEATURES, 256),
            nn.ReLU(),
            nn.Linear(256, 256),
            nn.ReLU(),
            nn.Linear(256, (length + 1) * BASE),
        )

    def forward(self, images: Tensor, a: Tensor, b: Tensor, known: Tensor | None = None) -> Tensor:
        """As `Addition.forward`, for numbers of at most `length` digits."""
        features = nn.functional.pad(self.read(images), (0, 0, 0, 1))  # a missing digit is a row of zeros
        both = nn.functional.pad(torch.stack([a, b], dim=1), (self.length - a.shape[1], 0), value=-1)
        digits = self.head(features[both].flatten(1)).view(len(a), -1, BASE).softmax(2)
        return digits[:, self.length - a.shape[1] :]
