"""Where pixels lie on Earth, and how that follows a new grid of pixels."""

from dataclasses import dataclass, field, replace

import numpy as np

from imgsvd.base.arrays import Array

# Places among the 92 numbers of a rational polynomial camera model, for columns and for rows.
_RPC_OFFSETS, _RPC_SCALES = (3, 2), (8, 7)
_RPC_POLYNOMIALS = (slice(52, 92), slice(12, 52))


@dataclass(frozen=True)
class Regridding:
    """How a new grid lies on an old one. Each pair is for the old columns and the old rows."""

    factors: tuple[float, float]
    """Old pixels for each new one. A negative factor mirrors."""
    starts: tuple[float, float] = (0, 0)
    """The old position of the new grid's first corner."""
    transposes: bool = False

    def matrix(self, shift: float) -> Array:
        """Takes a new (column, row, 1) to the old, where 0 is `shift` pixels from the corner."""
        linear = np.diag(self.factors)
        if self.transposes:
            linear = linear[:, ::-1]
        offsets = np.array(self.starts) + shift * (np.array(self.factors) - 1)
        return np.vstack([np.column_stack([linear, offsets]), [0, 0, 1]])


@dataclass(frozen=True)
class Georeference:
    transform: tuple[float, ...] = ()
    """a to f, where x = a × column + b × row + c and y = d × column + e × row + f."""
    heights: tuple[float, ...] = ()
    """The offset and the scale that make a value a height."""
    control_points: tuple[tuple[float, ...], ...] = ()
    """Each is a column, a row, a layer, and x, y and z."""
    names_centres: bool = False
    """Whether column and row 0 are the first pixel's centre. If not, they are its corner."""
    camera_model: tuple[float, ...] = ()
    """Rational polynomial coefficients, in the order of RPC00B."""
    system: dict[str, int | str | tuple[float, ...]] = field(default_factory=dict)
    """The coordinate system, by the numbers of the OGC's geo keys."""
    well_known_text: str = ""
    """The coordinate system, where its source gave it so."""
    projection: tuple[str, ...] = ()
    """The coordinate system, where its source gave a projection's name and its parameters."""

    def regridded(self, grid: Regridding) -> "Georeference":
        to_old = grid.matrix(0.5 if self.names_centres else 0)
        transform = self.transform
        if transform:
            transform = tuple((np.reshape(transform, (2, 3)) @ to_old).ravel().tolist())
        to_new = np.linalg.inv(to_old)[:2]
        points = tuple(
            (*(to_new @ [column, row, 1]).tolist(), *rest)
            for column, row, *rest in self.control_points
        )
        model = self.camera_model and _regridded_model(self.camera_model, grid)
        return replace(self, transform=transform, control_points=points, camera_model=model)


def _regridded_model(model: tuple[float, ...], grid: Regridding) -> tuple[float, ...]:
    result = list(model)
    for old, (factor, start) in enumerate(zip(grid.factors, grid.starts, strict=True)):
        new = 1 - old if grid.transposes else old
        # The model counts from the first pixel's centre.
        result[_RPC_OFFSETS[new]] = (model[_RPC_OFFSETS[old]] + 0.5 - start) / factor - 0.5
        result[_RPC_SCALES[new]] = model[_RPC_SCALES[old]] / factor
        result[_RPC_POLYNOMIALS[new]] = model[_RPC_POLYNOMIALS[old]]
    return tuple(result)
