"""Two ways to pack the face features of meshes of different sizes into one padded tensor."""

import torch


def pad_with_loop(features, counts, longest):
    """`features` holds every mesh's faces, one mesh after another, and `counts` says how many each has."""
    padded = features.new_zeros(len(counts), longest, features.shape[1])
    start = 0
    for mesh, count in enumerate(counts.tolist()):
        padded[mesh, :count] = features[start : start + count]
        start += count
    return padded


def pad_vectorised(features, counts, longest):
    padded = features.new_zeros(len(counts), longest, features.shape[1])
    is_face = torch.arange(longest, device=counts.device) < counts[:, None]
    padded[is_face] = features
    return padded


WAYS = {"loop": pad_with_loop, "vectorised": pad_vectorised}


def pack(way, meshes, faces, features, device):
    """The set-up, which is not timed. Each mesh has between half of `faces` and all of them."""
    random = torch.Generator().manual_seed(0)
    counts = torch.randint(faces // 2, faces + 1, (meshes,), generator=random)
    values = torch.rand(int(counts.sum()), features, generator=random).to(device)
    counts, pad = counts.to(device), WAYS[way]
    return lambda: pad(values, counts, faces)
