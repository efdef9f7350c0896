"""Colour spaces that a file names by ITU-T H.273's numbers (CICP, nclx), as ICC profiles."""

from functools import cache

from huecut.errors import HuecutError

_D65 = 0.3127, 0.329
_SRGB = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06), _D65
_P3 = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06
_NTSC = (0.63, 0.34, 0.31, 0.595, 0.155, 0.07), _D65
_PRIMARIES = {  # the x and y of red, green and blue; and of white
    **dict.fromkeys((0, 1, 2), _SRGB),  # reserved, BT.709, unspecified
    4: ((0.67, 0.33, 0.21, 0.71, 0.14, 0.08), (0.31, 0.316)),
    5: ((0.64, 0.33, 0.29, 0.6, 0.15, 0.06), _D65),
    6: _NTSC,
    7: _NTSC,
    9: ((0.708, 0.292, 0.17, 0.797, 0.131, 0.046), _D65),
    11: (_P3, (0.314, 0.351)),
    12: (_P3, _D65),
}
_LIKE_SRGB = (0, 1, 2, 6, 13, 14, 15)  # Viewers show video's curves as sRGB's.
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
_HDR = {16: "PQ", 18: "HLG"}


def refuse_hdr(transfer: int | None) -> None:
    if transfer in _HDR:
        raise HuecutError(
            f"it is an HDR picture ({_HDR[transfer]}), which has no one rendering in sRGB: "
            "export it as an ordinary (SDR) picture"
        )


@cache
def profile_of(primaries: int, transfer: int, is_grey: bool) -> bytes | None:
    """None for sRGB."""
    refuse_hdr(transfer)
    if primaries not in _PRIMARIES or transfer not in (*_LIKE_SRGB, *_GAMMAS):
        raise HuecutError(
            f"its colour space (CICP primaries {primaries}, transfer {transfer}) cannot be "
            "converted: export it as sRGB"
        )
    if transfer in _LIKE_SRGB and (is_grey or _PRIMARIES[primaries] == _SRGB):
        return None
    import imagecodecs

    if is_grey:
        return imagecodecs.cms_profile("gray", gamma=_GAMMAS[transfer])
    corners, white = _PRIMARIES[primaries]
    curve = {"gamma": _GAMMAS[transfer]} if transfer in _GAMMAS else {"transferfunction": "srgb"}
    return imagecodecs.cms_profile("rgb", whitepoint=white, primaries=corners, **curve)
