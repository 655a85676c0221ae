"""Trains digits.onnx. It needs torch, onnx and scikit-learn, and not Tenon.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
"""

from pathlib import Path

import torch
from sklearn.datasets import load_digits
from torch import nn

HELD_OUT = 300
EPOCHS = 60


def main() -> None:
    torch.manual_seed(0)
    digits = load_digits()
    images = torch.tensor(digits.images, dtype=torch.float32)[:, None] / 16
    labels = torch.tensor(digits.target)
    network = nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(32 * 4 * 4, 10),
    )
    optimizer = torch.optim.AdamW(network.parameters(), lr=2e-3)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images) - HELD_OUT).split(32):
            shifted = images[batch].roll(int(torch.randint(-1, 2, ())), dims=-1)
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(shifted), labels[batch]).backward()
            optimizer.step()

    model = nn.Sequential(network, nn.Softmax(dim=1)).eval()
    is_right = model(images[-HELD_OUT:]).argmax(1) == labels[-HELD_OUT:]
    print(f"{int(is_right.sum())} of {HELD_OUT} held-out digits are right")
    torch.onnx.export(
        model,
        (images[:2],),
        Path(__file__).with_name("digits.onnx"),
        input_names=["images"],
        output_names=["probabilities"],
        dynamic_axes={"images": {0: "batch"}, "probabilities": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
