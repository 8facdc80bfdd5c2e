"""The four-layer image encoder of Garcia and Bruna (Shen, section 4.1)."""

from torch import Tensor, nn

SIDE = 84
WIDTH = 128
MAP_SHAPE = (256, 5, 5)


def _block(inputs: int, outputs: int, padding: int = 1, dropout: float = 0.0) -> nn.Sequential:
    # The paper normalises and then pools. The two commute for a positive scale, and this order
    # normalises a quarter of the values.
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=padding, bias=False),
        nn.MaxPool2d(2),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.2, inplace=True),
        nn.Dropout2d(dropout),
    )


class Conv4(nn.Module):
    """Maps images (batch, 3, 84, 84) in [0, 1] to embeddings (batch, 128)."""

    def __init__(self, dropout: tuple[float, float] = (0.4, 0.5)) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            _block(3, 64),
            _block(64, 96, padding=0),
            _block(96, 128, dropout=dropout[0]),
            _block(128, 256, dropout=dropout[1]),
        )
        self.projection = nn.Linear(256 * 5 * 5, WIDTH)
        self.norm = nn.BatchNorm1d(WIDTH)

    def maps(self, images: Tensor) -> Tensor:
        """The last block's output, for images of any size."""
        return self.blocks(4 * images - 1.8)

    def forward(self, images: Tensor) -> Tensor:
        return self.norm(self.projection(self.maps(images).flatten(1)))
