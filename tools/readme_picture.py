"""Draw the README's picture: python -m tools.readme_picture"""

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

import huecut
from huecut.io.write.pictures import border_picture, mean_color_picture

photo = data.coffee()
panels = {
    "photo": photo,
    "cluster: colour classes": mean_color_picture(huecut.cluster(photo)),
    "segment: regions": border_picture(huecut.segment(photo), photo),
}
sheet = Image.new("RGB", (3 * 424 - 4, 308), "white")
for place, (title, pixels) in enumerate(panels.items()):
    sheet.paste(Image.fromarray(np.asarray(pixels)).resize((420, 280)), (424 * place, 0))
    ImageDraw.Draw(sheet).text((424 * place + 4, 284), title, "black", font_size=17)
sheet.save("docs/images/overview.jpg", quality=88, subsampling=0)
