"""JPEG, PNG, BMP, WebP, GIF, AVIF and HEIC; and what goes wrong with any file."""

import io
import struct
import subprocess
import sys
import tracemalloc

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

import huecut
from huecut import HuecutError
from huecut.io.read.images import read_label_image
from tests.io.files import as_heic, as_tiff, distance, photo, png_chunk, read, saved

PHOTO = photo()
PALETTED = Image.fromarray(PHOTO).quantize(64)
FLAT = np.asarray(PALETTED.convert("RGB"))
LEFT = np.zeros(PHOTO.shape[:2], bool)
LEFT[:, :70] = True
RGBA = np.dstack([FLAT, LEFT * np.uint8(255)])
EXACT = {
    "png": lambda: saved(FLAT, "PNG"),
    "opaque png": lambda: saved(PALETTED.convert("RGBA"), "PNG"),
    "palette png": lambda: saved(PALETTED, "PNG"),
    "16-bit png": lambda: imagecodecs.png_encode(FLAT * np.uint16(257)),
    "12 bits in png": lambda: imagecodecs.png_encode(FLAT * np.uint16(16)),
    "bmp": lambda: saved(FLAT, "BMP"),
    "palette bmp": lambda: saved(PALETTED, "BMP"),
    "gif": lambda: saved(PALETTED, "GIF"),
    "webp": lambda: saved(FLAT, "WEBP", lossless=True),
    "tiff": lambda: saved(FLAT, "TIFF"),
    "palette tiff": lambda: saved(PALETTED, "TIFF", compression="tiff_lzw"),
}
LOSSY = {
    "jpeg": lambda: saved(PHOTO, "JPEG", quality=95),
    "progressive jpeg": lambda: saved(PHOTO, "JPEG", quality=95, progressive=True),
    "cmyk jpeg": lambda: saved(Image.fromarray(PHOTO).convert("CMYK"), "JPEG", quality=95),
    "webp": lambda: saved(PHOTO, "WEBP", quality=95),
    "avif": lambda: saved(PHOTO, "AVIF", quality=90, speed=10),
    "heic": lambda: as_heic(Image.fromarray(PHOTO)),
    "jpeg tiff": lambda: as_tiff(PHOTO, compression="jpeg", tile=(32, 32)),
}


def read_bytes(data, mask=None, **options):
    return read(io.BytesIO(data), mask, **options)


@pytest.mark.parametrize("kind", EXACT)
def test_lossless_files_give_the_arrays_labels(kind, tmp_path):
    path = tmp_path / "Größe 1 写真.JPG"  # The name says nothing of the format.
    path.write_bytes(EXACT[kind]())
    assert np.array_equal(read(path).pixels, FLAT)
    assert np.array_equal(huecut.cluster(str(path)).labels, huecut.cluster(FLAT).labels)


@pytest.mark.parametrize("kind", LOSSY)
def test_lossy_files_show_the_picture(kind):
    assert distance(read_bytes(LOSSY[kind]()).pixels, PHOTO) < 4


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGB", "RGBX", "CMYK", "YCbCr", "HSV"])
def test_pillow_images_read_as_pillow_shows_them(mode):
    image = PALETTED.convert(mode) if "P" in mode else Image.fromarray(PHOTO).convert(mode)
    assert np.array_equal(read(image).pixels, image.convert("RGB"))


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_few_bits_span_black_to_white(bits, tmp_path):
    values = np.arange(8) % 2**bits
    row = np.packbits(np.unpackbits(values.astype(np.uint8)[:, None], axis=1)[:, -bits:])
    path = tmp_path / "few.png"
    path.write_bytes(png_of(8, 1, bits, 0, b"\0" + row.tobytes()))
    assert np.array_equal(read(path).pixels[0, :, 0], values * (255 // (2**bits - 1)))
    assert np.array_equal(read_label_image(path)[0], values)


def png_of(width, height, bits, color_type, rows):
    header = struct.pack(">IIBBBBB", width, height, bits, color_type, 0, 0, 0)
    chunks = (b"IHDR", header), (b"IDAT", imagecodecs.zlib_encode(rows)), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def transparent_files():
    keyed = np.where(LEFT[..., None], FLAT, np.uint8([1, 2, 3]))
    indexed = Image.fromarray(np.where(LEFT, PALETTED, 64).astype(np.uint8), "P")
    indexed.putpalette([*PALETTED.getpalette()[:192], 1, 2, 3])
    yield saved(RGBA, "PNG")
    yield saved(RGBA, "WEBP", lossless=True)
    yield saved(RGBA, "TIFF")
    yield imagecodecs.png_encode(RGBA * np.uint16(257))
    yield saved(keyed, "PNG", transparency=(1, 2, 3))
    yield saved(indexed, "PNG", transparency=64)
    yield saved(indexed, "PNG", transparency=bytes([200] * 64 + [0]))
    yield saved(indexed, "GIF", transparency=64)


def test_transparent_pixels_are_left_out_however_they_are_stored():
    for data in transparent_files():
        for raster in read_bytes(data), read(Image.open(io.BytesIO(data))):
            assert np.array_equal(raster.valid, LEFT)
            assert np.array_equal(raster.pixels[LEFT], FLAT[LEFT])


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_and_recorded(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(PHOTO, format, exif=exif, speed=10)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    mask = upright[..., 0] > 100
    raster, stored = read_bytes(data, mask), read_bytes(data, orientation="stored")
    assert np.array_equal(raster.pixels, upright)
    assert np.array_equal(raster.valid, mask)
    assert np.array_equal(read(Image.open(io.BytesIO(data))).pixels, upright)
    assert distance(stored.pixels, PHOTO) < 8
    assert raster.provenance.orientation == stored.provenance.orientation == orientation


def test_heic_is_rotated_once():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = as_heic(Image.fromarray(PHOTO), exif=exif.tobytes())
    raster = read_bytes(data)
    assert distance(raster.pixels, np.rot90(PHOTO, -1)) < 4
    assert distance(read_bytes(data, orientation="stored").pixels, PHOTO) < 4
    assert raster.provenance.orientation == 6


def test_exif_after_a_pngs_pixels_counts():
    exif = Image.Exif()
    exif[0x0112] = 3
    data = saved(PHOTO, "PNG")
    data = data[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:]
    assert np.array_equal(read_bytes(data).pixels, PHOTO[::-1, ::-1])


@pytest.mark.parametrize("exif", [b"Exif\0\0garbage", b"Exif\0\0II*\0\xff\xff\xff\x7f"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_exif_does_not_lose_the_photo(exif):
    assert read_bytes(saved(PHOTO, "JPEG", exif=exif)).shape == PHOTO.shape[:2]


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("image", [Image.fromarray(PHOTO), PALETTED], ids=["rgb", "palette"])
def test_a_profile_is_converted_to_srgb(format, image):
    adobe = imagecodecs.cms_profile("adobergb")
    srgb = ImageCms.createProfile("sRGB")
    expected = np.asarray(ImageCms.profileToProfile(image.convert("RGB"), io.BytesIO(adobe), srgb))
    assert distance(expected, image.convert("RGB")) > 3
    pixels = read_bytes(saved(image, format, icc_profile=adobe, lossless=True)).pixels
    assert np.abs(pixels - expected.astype(int)).max() <= 1


def test_a_wide_gamut_is_clipped_as_lcms_does():
    primaries = [0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1]  # Display P3's
    p3 = imagecodecs.cms_profile("rgb", whitepoint=[0.3127, 0.329, 1], primaries=primaries, gamma=2)
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8))
    expected = ImageCms.profileToProfile(noise, io.BytesIO(p3), ImageCms.createProfile("sRGB"))
    pixels = read_bytes(saved(noise, "PNG", icc_profile=p3)).pixels
    assert np.abs(pixels - np.asarray(expected, int)).max() <= 1


def table_profile(space, corners):
    """A printer's or scanner's kind of profile: a table of the corner colours' 8-bit Lab."""
    inks, ramp = int(np.log2(len(corners))), bytes(range(256))
    identity = struct.pack(">9i", *np.eye(3, dtype=int).ravel() << 16)
    table = b"mft1\0\0\0\0" + bytes([inks, 3, 2, 0]) + identity + ramp * inks
    table += np.uint8(corners).tobytes() + ramp * 3
    head = struct.pack(">I4xI", 144 + len(table), 0x02100000) + b"scnr" + space + b"Lab "
    head = (head + bytes(12) + b"acsp").ljust(128, b"\0")
    return head + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize(("mode", "space"), [("RGB", b"RGB "), ("CMYK", b"CMYK")])
def test_a_table_profile_is_converted(mode, space):
    corners = np.random.default_rng(0).integers(90, 170, (2 ** len(mode), 3))
    # A real black and white: versions of lcms differ on how to stretch a table without them.
    corners[[0, -1] if mode == "RGB" else [-1, 0]] = (0, 128, 128), (255, 128, 128)
    profile, image = table_profile(space, corners), Image.fromarray(PHOTO).convert(mode)
    srgb = ImageCms.createProfile("sRGB")
    expected = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
    raster = read_bytes(saved(image, "TIFF", icc_profile=profile))
    assert distance(raster.pixels, expected) < 1 < distance(raster.pixels, PHOTO)
    assert raster.provenance.notes == ()


def test_bmp_rows_are_padded():
    assert np.array_equal(read_bytes(saved(PHOTO[:5, :7], "BMP")).pixels, PHOTO[:5, :7])


def test_a_grey_profile_is_converted():
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    data = saved(np.uint8([[0, 55, 255]]), "PNG", icc_profile=linear)
    assert np.allclose(read_bytes(data).pixels[0].T, [0, 128, 255], atol=1)


def test_an_srgb_profile_changes_nothing():
    raster = read_bytes(saved(PHOTO, "PNG", icc_profile=imagecodecs.cms_profile("srgb")))
    assert np.array_equal(raster.pixels, PHOTO)
    assert raster.provenance.notes == ()


@pytest.mark.parametrize(
    ("mode", "profile"),
    [
        ("RGB", imagecodecs.cms_profile("gray", gamma=1.0)),
        ("L", imagecodecs.cms_profile("adobergb")),
        ("CMYK", imagecodecs.cms_profile("adobergb")),
        ("RGB", b"not a profile"),
        ("RGB", imagecodecs.cms_profile("adobergb")[:200]),
    ],
    ids=["grey on RGB", "RGB on grey", "RGB on CMYK", "junk", "cut short"],
)
def test_a_profile_that_does_not_fit_is_reported_and_ignored(mode, profile, capfd):
    image = Image.fromarray(PHOTO).convert(mode)
    raster = read_bytes(saved(image, "TIFF", icc_profile=profile))
    assert np.array_equal(raster.pixels, image.convert("RGB"))
    assert "ICC profile" in raster.provenance.notes[0]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "MPO", "AVIF"])
def test_several_frames_are_never_cut_to_the_first(format):
    second = Image.fromarray(255 - FLAT)
    data = saved(FLAT, format, save_all=True, append_images=[second], lossless=True, quality=95)
    with pytest.raises(HuecutError, match=r"2 pages.*--page"):
        read_bytes(data)
    assert distance(read_bytes(data, page=1).pixels, FLAT) < 6
    assert distance(read_bytes(data, page=2).pixels, second) < 6
    with pytest.raises(HuecutError, match="no page 3"):
        read_bytes(data, page=3)


def test_a_pillow_image_of_several_frames_says_which_was_read():
    data = saved(FLAT, "TIFF", save_all=True, append_images=[Image.fromarray(255 - FLAT)])
    image = Image.open(io.BytesIO(data))
    assert np.array_equal(read(image, page=2).pixels, 255 - FLAT)
    assert "1 of 2" in read(image).provenance.notes[0]


def test_a_phones_preview_is_no_page():
    data = saved(PHOTO, "MPO", save_all=True, append_images=[Image.fromarray(PHOTO[::4, ::4])])
    assert read_bytes(data).shape == PHOTO.shape[:2]
    assert read_bytes(data[: data.rindex(b"\xff\xd8\xff")]).shape == PHOTO.shape[:2]


@pytest.mark.parametrize("make", [*EXACT.values(), *LOSSY.values()], ids=[*EXACT, *LOSSY])
def test_a_truncated_file_is_one_line_that_names_it(make, tmp_path, capfd):
    data, path = make(), tmp_path / "cut.img"
    for length in 20, 100, len(data) // 3, len(data) * 9 // 10, len(data) - 40:
        path.write_bytes(data[:length])
        with pytest.raises(HuecutError, match=r"^\S*cut\.img: [^\n]*truncated[^\n]*$"):
            read(path)
    assert capfd.readouterr().err == ""


def test_a_thumbnails_end_is_not_the_photos():
    data = saved(PHOTO, "JPEG", exif=b"Exif\0\0" + saved(PHOTO[:8, :8], "JPEG"))
    with pytest.raises(HuecutError, match="truncated"):
        read_bytes(data[:-500])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b"BMW parts list\n" * 9, "not an image")],
)
def test_what_is_no_image_file_is_named(content, cause, tmp_path):
    path = tmp_path / "photo.png"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(HuecutError, match=rf"photo\.png: .*{cause}"):
        read(path)


def test_a_folder_is_no_image(tmp_path):
    with pytest.raises(HuecutError, match="directory"):
        read(tmp_path)


def claiming(format, side):
    data = bytearray(saved(PHOTO, format))
    if format == "PNG":
        return png_of(side, side, 8, 2, b"\0")
    if format == "JPEG":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    else:
        struct.pack_into(*(("<ii", data, 18) if format == "BMP" else ("<HH", data, 6)), side, side)
    return bytes(data)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "BMP", "GIF"])
def test_an_image_past_the_limit_is_refused_from_its_header(format):
    data = claiming(format, 60_000)
    tracemalloc.start()
    with pytest.raises(HuecutError, match=r"60,000 x 60,000.*250,000,000.*max_pixels"):
        read_bytes(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20


@pytest.mark.parametrize("make", [*EXACT.values(), *LOSSY.values()], ids=[*EXACT, *LOSSY])
def test_the_limit_is_adjustable(make):
    data, size = make(), PHOTO[..., 0].size
    assert read_bytes(data, max_pixels=size).shape == PHOTO.shape[:2]
    with pytest.raises(HuecutError, match="max_pixels"):
        read_bytes(data, max_pixels=size - 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP"])
def test_pillows_own_limit_neither_applies_nor_changes(format, monkeypatch):
    data = saved(PHOTO, format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_bytes(data).shape == PHOTO.shape[:2]
    assert Image.MAX_IMAGE_PIXELS == 100


def test_a_photo_needs_no_heavy_import(tmp_path):
    (tmp_path / "a.jpg").write_bytes(saved(PHOTO, "JPEG"))
    script = (
        "import sys; from huecut.io.read.images import read_image; read_image(sys.argv[1]); "
        "print({'tifffile', 'dask', 'zarr', 'skimage', 'pillow_heif'} & set(sys.modules))"
    )
    found = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.jpg"], text=True)
    assert found.strip() == "set()"


def test_label_images_keep_their_stored_values(tmp_path):
    labels, path = np.array([[0, 1], [2, 200]]), tmp_path / "labels"
    indexed = Image.fromarray(labels.astype(np.uint8), "P")
    indexed.putpalette(np.random.default_rng(0).bytes(768))
    for data, expected in [
        (saved(labels.astype(np.uint8), "PNG"), labels),
        (saved(labels.astype(np.uint16) * 300, "PNG"), labels * 300),
        (saved(indexed, "PNG"), labels),
        (saved(np.dstack([labels] * 3).astype(np.uint8), "PNG"), labels),
        (saved(np.dstack([labels, labels * 0, labels]).astype(np.uint8), "PNG"), labels * 0x10001),
        (as_tiff(labels.astype(np.int32) * 99_999), labels * 99_999),
        (as_tiff(labels.astype(np.float32)), labels),
    ]:
        path.write_bytes(data)
        assert np.array_equal(read_label_image(path), expected)
        assert read_label_image(path).dtype.kind in "iu"
    path.write_bytes(as_tiff(labels / 7))
    with pytest.raises(HuecutError, match="whole numbers"):
        read_label_image(path)
