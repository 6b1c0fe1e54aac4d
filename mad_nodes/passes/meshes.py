"""Closed triangle meshes of convex pieces."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from ..geometry.arrays import Floats


@dataclass(frozen=True, eq=False)
class Mesh:
    """`triangles` [T, 3] index `vertices` [V, 3], and run anticlockwise when seen from outside."""

    vertices: Floats
    triangles: NDArray[np.intp]

    def scaled(self, factors: ArrayLike) -> "Mesh":
        return Mesh(self.vertices * np.asarray(factors), self.triangles)


def face_normals(corners: Floats) -> Floats:
    """Unit normals [T, 3] of triangles [T, 3, 3]."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)


def hull(points: ArrayLike) -> Mesh:
    """The convex solid around points [n, 3]."""
    found = scipy.spatial.ConvexHull(points)
    triangles = found.simplices.astype(np.intp)
    inwards = (face_normals(found.points[triangles]) * found.equations[:, :3]).sum(axis=1) < 0
    triangles[inwards] = triangles[inwards, ::-1]
    return Mesh(found.points, triangles)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(triangles))


def circle(count: int) -> Floats:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.c_[np.cos(angles), np.sin(angles)]


@functools.cache
def rounded(*rings: tuple[float, float, float]) -> Mesh:
    """The convex solid around level ellipses, each given as its y, half width and half depth."""
    return hull([(x * half_width, y, z * half_depth) for y, half_width, half_depth in rings for x, z in circle(8)])
