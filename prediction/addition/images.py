"""Reads images of digits, brings them to one form, and distorts them for training."""

import io
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, interpolate

from greedyq.prediction.tables import read_file
from greedyq.problems.errors import InputError
from greedyq.problems.readers.columns import listed

SIDE = 28  # pixels
_STRETCH, _SHIFT = 0.15, 0.15  # the most that an entry of the affine map changes; 2 is the image's side


def read_images(images: Any) -> np.ndarray:
    """Read an array, or a npy or npz file: [images, height, width], perhaps with colour, or flattened squares."""
    if images is None:
        raise InputError("addition needs images=, the array whose rows the columns a and b name")
    if isinstance(images, str | PathLike):
        images = read_file(Path(images))
    try:
        images = np.load(io.BytesIO(images), allow_pickle=False) if isinstance(images, bytes) else images
        if hasattr(images, "files"):
            if "images" not in images.files and len(images.files) != 1:
                raise InputError(f"no array is named 'images' among {listed(images.files)}")
            images = images["images" if "images" in images.files else images.files[0]]
        array = np.asarray(images.detach().cpu() if hasattr(images, "detach") else images)
    except InputError as error:
        raise InputError(f"images: {error}") from error
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError("images: this is not an array of images of one size, or a npy or npz file of one") from error
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError("images: every pixel must be a finite number")
    if array.ndim == 2 and (side := round(array.shape[1] ** 0.5)) ** 2 == array.shape[1]:
        array = array.reshape(len(array), side, side)
    elif array.ndim == 4 and min(array.shape[1], array.shape[3]) <= 4:
        array = array.mean(3 if array.shape[3] <= 4 else 1, dtype=np.float32)
    if array.ndim != 3 or not array.size:
        raise InputError(f"images: the shape must be [images, height, width], and is {list(array.shape)}")
    return array


def prepared(images: np.ndarray) -> Tensor:
    """Return [images, 1, 28, 28], with the background at 0 and the strongest ink at 1, whichever of them is darker."""
    pixels = torch.from_numpy(images.astype(np.float32))
    border = torch.cat([pixels[:, 0], pixels[:, -1], pixels[:, :, 0], pixels[:, :, -1]], dim=1)
    ink = (pixels - border.median(1).values[:, None, None]).abs()[:, None]
    if ink.shape[2:] != (SIDE, SIDE):
        ink = interpolate(ink, (SIDE, SIDE), mode="bilinear", antialias=True)
    return ink / ink.amax((2, 3), keepdim=True).clamp(min=1e-9)


def distorted(images: Tensor) -> Tensor:
    """Rotate, stretch and shift each image a little, at random."""
    changes = (2 * torch.rand(len(images), 2, 3) - 1) * torch.tensor([_STRETCH, _STRETCH, _SHIFT])
    grid = affine_grid((torch.eye(2, 3) + changes).to(images.device), list(images.shape), align_corners=False)
    return grid_sample(images, grid, align_corners=False)
