"""Writes the segmenter's four ONNX graphs, without their weights. Only maintainers need it.

    pip install torch transformers onnx
    python tools/export_segmenter.py eea_perception/segmentation/graphs

Each weight is an input of its graph, under the name that it has in the hub's safetensors file.
"""

import io
import sys
from pathlib import Path

import onnx
import torch
from transformers import Sam2VideoConfig, Sam2VideoModel
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

REPOSITORY, REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
CELLS = 14  # along each side of a crop that is followed from memory
SIZE = 16 * CELLS
POINTER_SPAN = 15  # frames, by which the model was trained to divide a pointer's age


class Piece(torch.nn.Module):
    def __init__(self, sam):
        super().__init__()
        self.sam = sam


class Encoder(Piece):
    """An image of any multiple of 32 px, to features at a quarter, an eighth and a sixteenth of that."""

    def forward(self, image):
        fine, middle, coarse = self.sam.vision_encoder(image).fpn_hidden_states
        return self.sam.mask_decoder.conv_s0(fine), self.sam.mask_decoder.conv_s1(middle), coarse


class Decoder(Piece):
    """Features and prompts, whose points run from 0 to 1, to four masks for each prompt."""

    def forward(self, fine, middle, coarse, points, labels, unconditioned):
        sam, prompts = self.sam, self.sam.prompt_encoder
        coarse = coarse + unconditioned * sam.no_memory_embedding.view(1, -1, 1, 1)
        ones = torch.ones_like(coarse[0, 0])
        grid = torch.stack([(ones.cumsum(n) - 0.5) / ones.sum(n, keepdim=True) for n in (1, 0)], -1)
        places = sam.shared_image_embedding(grid).permute(2, 0, 1)[None]
        is_point = (labels >= 0)[..., None]
        tokens = sam.shared_image_embedding(points) + prompts.point_embed(labels.clamp(min=0))
        tokens = torch.where(is_point, tokens, prompts.not_a_point_embed.weight)[None]
        blank = prompts.no_mask_embed.weight.view(1, -1, 1, 1)
        # Asked for its single mask and for its three, it shares all but the last slice.
        outputs = [
            sam.mask_decoder(coarse, places, tokens, blank, several, [fine, middle])
            for several in (False, True)
        ]
        masks, qualities, pointers = (torch.cat([output[n] for output in outputs], 2)[0] for n in range(3))
        return masks, qualities, sam.object_pointer_proj(pointers), outputs[0][3][0, :, 0]


class Memoriser(Piece):
    """Features and a mask from 0 to 1, to what is remembered of them."""

    def forward(self, coarse, mask):
        config = self.sam.config
        scaled = mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        return self.sam.memory_encoder(coarse, scaled)[0]


class Recaller(Piece):
    """Features, conditioned on memories. The age of the prompted one is 0, and the latest other's 1."""

    def forward(self, coarse, memories, pointers, ages):
        sam, width = self.sam, self.sam.mem_dim

        def places(encoding, channels):
            shape = torch.Size((1, channels, CELLS, CELLS))
            return encoding(shape, coarse.device, coarse.dtype).flatten(2).permute(2, 0, 1)

        times = sam.memory_temporal_positional_encoding[(ages + sam.num_maskmem - 1) % sam.num_maskmem]
        where = (places(sam.memory_encoder.position_encoding, width)[None] + times).flatten(0, 1)
        pointer_ages = torch.where(ages == 0, POINTER_SPAN, ages) / POINTER_SPAN
        when = sam.temporal_positional_encoding_projection_layer(get_1d_sine_pe(pointer_ages, sam.hidden_dim))
        pieces = pointers.reshape(-1, 1, width)
        conditioned = sam.memory_attention(
            coarse.flatten(2).permute(2, 0, 1),
            torch.cat([memories.flatten(2).transpose(1, 2).reshape(-1, 1, width), pieces]),
            places(sam.vision_encoder.neck.position_encoding, sam.hidden_dim),
            torch.cat([where, when[:, None].expand(-1, sam.hidden_dim // width, -1).reshape(-1, 1, width)]),
            pieces.shape[0],
        )
        return conditioned.reshape(CELLS * CELLS, -1).T.reshape(coarse.shape)


def load():
    config = Sam2VideoConfig.from_pretrained(REPOSITORY, revision=REVISION)
    config.memory_attention_rope_feat_sizes = [CELLS, CELLS]
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    return Sam2VideoModel.from_pretrained(
        REPOSITORY, revision=REVISION, config=config, attn_implementation="eager"
    ).eval()


def shorten(graph, names):
    """Numbers for names, and each constant once, make the files a tenth of the size."""
    constants = {}
    for node in list(graph.node):
        node.name = ""
        if node.op_type == "Constant":
            first = constants.setdefault(node.attribute[0].SerializeToString(), node)
            if first is not node:
                names[node.output[0]] = first.output[0]
                graph.node.remove(node)
                continue
        for values in (node.input, node.output):
            values[:] = [name and names.setdefault(name, str(len(names))) for name in values]
        for branch in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            shorten(branch, names)
            for value in branch.output:
                value.name = names[value.name]


def export(piece, inputs, outputs, varying, path):
    file = io.BytesIO()
    torch.onnx.export(
        piece, tuple(inputs.values()), file, input_names=list(inputs), output_names=outputs,
        dynamic_axes=varying, export_params=False, do_constant_folding=False, opset_version=17, dynamo=False,
    )  # fmt: skip
    model = onnx.load_from_string(file.getvalue())
    names = {
        value.name: value.name.removeprefix("sam.") for value in (*model.graph.input, *model.graph.output)
    }
    for value in model.graph.input:
        value.name = names[value.name]
    shorten(model.graph, names)
    del model.graph.value_info[:]
    onnx.save(model, path)


def main(folder):
    sam, image = load(), torch.zeros(1, 3, SIZE, SIZE)
    features = dict(zip(("fine", "middle", "coarse"), Encoder(sam)(image), strict=True))
    any_size = {name: [2, 3] for name in features}
    export(
        Encoder(sam), {"image": image}, list(features), any_size | {"image": [2, 3]}, folder / "encoder.onnx"
    )
    prompts = {
        "points": torch.zeros(2, 3, 2),
        "labels": torch.ones(2, 3).long(),
        "unconditioned": torch.ones(()),
    }
    answers = {"masks": [0, 2, 3], "qualities": [0], "pointers": [0], "presence": [0]}
    varying = any_size | answers | {"points": [0, 1], "labels": [0, 1]}
    export(Decoder(sam), features | prompts, list(answers), varying, folder / "decoder.onnx")
    coarse = {"coarse": features["coarse"]}
    export(Memoriser(sam), coarse | {"mask": image[:, :1]}, ["memory"], {}, folder / "memoriser.onnx")
    past = {
        "memories": torch.zeros(2, sam.mem_dim, CELLS, CELLS),
        "pointers": torch.zeros(2, sam.hidden_dim),
        "ages": torch.arange(2),
    }
    export(
        Recaller(sam), coarse | past, ["conditioned"], {name: [0] for name in past}, folder / "recaller.onnx"
    )


if __name__ == "__main__":
    with torch.no_grad():
        main(Path(sys.argv[1]))
