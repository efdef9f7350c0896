"""Damaged JPEGs, phones' extras, very large photos, colour codes and OpenCV's arrays."""

import io
import threading

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import huecut
from huecut import HuecutError
from huecut.io.read.formats import photos
from tests.io.files import as_heic, as_tiff, distance, photo, png_chunk, read, saved

PHOTO = photo(256, 320)
JPEGS = {
    "baseline": saved(PHOTO, "JPEG", quality=95),
    "progressive": saved(PHOTO, "JPEG", quality=95, progressive=True),
    "restarts": saved(PHOTO, "JPEG", quality=95, restart_marker_rows=1),
    "grey": saved(PHOTO[..., 0], "JPEG", quality=95),
    "cmyk": saved(Image.fromarray(PHOTO).convert("CMYK"), "JPEG", quality=95),
}
END = b"\xff\xd9"
HARMLESS = {
    "as written": lambda data: data,
    "trailer": lambda data: data + b"motion photo" * 99 + END,
    "zeros before the end": lambda data: data[:-2] + bytes(300) + END,
    "fill before the end": lambda data: data[:-2] + b"\xff" * 30 + END,
    "a camera's leftovers": lambda data: data[:-2] + b"\x12\x34\x56\x78\x9a\xbc\xde" + END,
    "between segments": lambda data: data.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
    "unknown version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\3", 1),
}


def read_bytes(data, **options):
    return read(io.BytesIO(data), **options)


@pytest.mark.parametrize("quirk", HARMLESS.values(), ids=HARMLESS)
@pytest.mark.parametrize("data", JPEGS.values(), ids=JPEGS)
def test_a_jpeg_reads_unless_part_of_it_is_lost(data, quirk, capfd):
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
    assert distance(read_bytes(quirk(data)).pixels, expected) < 0.5
    half = len(data) // 2
    gap = half - 6000 * (data is JPEGS["progressive"])  # within one scan
    for damaged in data[:half] + END, data[:gap] + data[gap + 4096 :]:
        with pytest.raises(HuecutError, match="truncated or damaged"):
            read_bytes(quirk(damaged))
    assert capfd.readouterr().err == ""


def test_a_jpeg_that_ends_before_its_data_is_damaged():
    data = JPEGS["baseline"]
    with pytest.raises(HuecutError, match="damaged"):
        read_bytes(data[:20000] + data[16000:])
    data = JPEGS["progressive"]
    with pytest.raises(HuecutError, match="damaged"):
        read_bytes(data[: len(data) // 2] + data[len(data) // 2 + 4096 :])


def test_a_damaged_jpeg_is_refused_in_a_pillow_image_and_in_a_tiff():
    data = JPEGS["baseline"]
    with pytest.raises(HuecutError, match="damaged"):
        read(Image.open(io.BytesIO(data[:9000] + END)))
    data = bytearray(as_tiff(PHOTO, compression="jpeg", tile=(128, 128)))
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        middle = tiff.pages[0].dataoffsets[1] + tiff.pages[0].databytecounts[1] // 2
    data[middle : middle + 2] = END
    with pytest.raises(HuecutError, match="damaged"):
        read_bytes(bytes(data))


@pytest.mark.parametrize("stored", ["rgb", "ycbcr"])
def test_jpeg_tiles_read_as_tifffile_has_them(stored):
    options = {"compressionargs": {"outcolorspace": stored}, "tile": (64, 64)}
    for data in (
        as_tiff(PHOTO, compression="jpeg", **options),
        saved(PHOTO, "TIFF", compression="jpeg"),
    ):
        assert np.array_equal(read_bytes(data).pixels, tifffile.imread(io.BytesIO(data)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "AVIF", "WEBP", "GIF", "MPO"])
def test_pillows_limit_holds_for_all_but_us(format, monkeypatch):
    frames = {"save_all": True, "append_images": [Image.fromarray(~PHOTO)], "disposal": 2}
    data = saved(PHOTO, format, speed=10, **frames if format != "JPEG" else {})
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    refusals, opener_of = [], photos.opener_of

    def open_elsewhere():
        with pytest.raises(Image.DecompressionBombError) as refusal:
            Image.open(io.BytesIO(data))
        refusals.append(refusal)

    def meanwhile(start):
        (thread := threading.Thread(target=open_elsewhere)).start()
        thread.join()
        return opener_of(start)

    monkeypatch.setattr(photos, "opener_of", meanwhile)
    assert read_bytes(data, page=1 if format == "JPEG" else 2).shape == PHOTO.shape[:2]
    open_elsewhere()
    assert len(refusals) == 2


@pytest.mark.parametrize("scale", [1, 4])
def test_a_gain_map_is_no_page(scale):
    light = np.dstack([PHOTO / 64, np.ones(PHOTO.shape[:2])]).astype(np.float16)
    data = bytes(imagecodecs.ultrahdr_encode(light, scale=scale))
    plain = data[: data.rindex(b"\xff\xd8\xff")].replace(b"MPF\0", b"---\0")
    assert np.array_equal(read_bytes(data).pixels, read_bytes(plain).pixels)


def coded(format, primaries, transfer):
    if format == "png":
        data = saved(PHOTO, "PNG")
        return data[:33] + png_chunk(b"cICP", bytes([primaries, transfer, 0, 1])) + data[33:]
    if format == "heic":
        codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
        return as_heic(Image.fromarray(PHOTO[:96, :128]), chroma=444, **codes)
    bits = int(format.removeprefix("avif"))
    samples = PHOTO if bits == 8 else np.uint16(np.rint(PHOTO / 255 * 1023))
    codes = {"primaries": primaries, "transfer": transfer, "bitspersample": bits}
    return imagecodecs.avif_encode(samples, speed=10, **codes)


@pytest.mark.parametrize("format", ["png", "heic", "avif8", "avif10"])
def test_colour_codes_are_converted_or_refused_by_name(format):
    plain = read_bytes(coded(format, 1, 13)).pixels
    assert distance(plain, PHOTO[: len(plain), : plain.shape[1]]) < 2
    p3, srgb = io.BytesIO(imagecodecs.cms_profile("displayp3")), ImageCms.createProfile("sRGB")
    expected = np.asarray(ImageCms.profileToProfile(Image.fromarray(plain), p3, srgb))
    assert distance(read_bytes(coded(format, 12, 13)).pixels, expected) < 0.3
    assert distance(plain, expected) > 1
    for transfer, name in (16, "PQ"), (18, "HLG"):
        with pytest.raises(HuecutError, match=name):
            read_bytes(coded(format, 9, transfer))


def test_a_pngs_gamma_is_reported_unless_it_is_srgbs():
    data = saved(PHOTO, "PNG")
    for gamma, count in (100_000, 1), (45_455, 0):
        marked = data[:33] + png_chunk(b"gAMA", gamma.to_bytes(4)) + data[33:]
        assert len(read_bytes(marked).provenance.notes) == count


def test_opencvs_arrays_have_an_option_that_leaves_files_alone(tmp_path):
    path, bgr = tmp_path / "a.png", PHOTO[..., ::-1].copy()
    path.write_bytes(saved(PHOTO, "PNG"))
    expected, model = huecut.cluster(PHOTO).labels, huecut.fit([bgr], channel_order="bgr")
    for image in bgr, path, Image.fromarray(PHOTO):
        assert np.array_equal(model.apply(image).labels, expected)
    assert np.array_equal(read(bgr, channel_order="bgr", bands=1).pixels[..., 0], PHOTO[..., 0])

    huecut.fit([bgr], bands=[3, 2, 1]).save(tmp_path / "model.json")
    model = huecut.load_model(tmp_path / "model.json")
    assert np.array_equal(model.apply(bgr).labels, expected)
    with pytest.raises(HuecutError, match='channel_order="bgr"'):
        model.apply(path)
    assert np.array_equal(model.apply(path, bands=[1, 2, 3]).labels, expected)
