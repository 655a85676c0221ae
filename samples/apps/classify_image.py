"""Names what a photograph shows, with ResNet-18: python classify_image.py PHOTO.

The first run exports the hub's model, which needs torch, timm and onnx. Others need only Pillow.
"""

import json
import sys
from pathlib import Path

import numpy as np
import tenon
from PIL import Image, ImageOps

MODEL = Path("resnet18.onnx")
LABELS = Path("resnet18.json")


def export() -> None:
    import timm
    import torch

    network = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    example = (torch.zeros(1, 3, 224, 224),)
    torch.onnx.export(network, example, MODEL, input_names=["image"], dynamo=False)
    LABELS.write_text(json.dumps(timm.data.ImageNetInfo().label_descriptions()))


def main(photo: str) -> None:
    if not LABELS.exists():
        export()
    upright = ImageOps.exif_transpose(Image.open(photo)).convert("RGB")
    pixels = np.asarray(ImageOps.fit(upright, (224, 224))) / 255
    image = ((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)
    (scores,) = tenon.Session(MODEL).run(None, {"image": image.transpose(2, 0, 1)[None]})[0]
    odds = np.exp(scores - scores.max())
    labels = json.loads(LABELS.read_text())
    for index in np.argsort(-odds)[:3]:
        print(f"{odds[index] / odds.sum():4.0%}  {labels[index]}")


if __name__ == "__main__":
    main(sys.argv[1])
