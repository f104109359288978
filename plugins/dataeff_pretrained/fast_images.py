"""Rebuilds DINOv2, SigLIP and ResNet for inference on a CPU. They compute the same, up to rounding."""

from typing import Any

import torch
from torch import Tensor, nn

from dataeff_pretrained.blocks import Block, BlockParts, attend
from dataeff_pretrained.onednn import Convolution, can_fuse, speed_up_linear_layers


def speed_up_image_model(model: Any, precision: torch.dtype) -> None:
    """Replace the model's layers by faster ones. In any other family, only the linear layers change."""
    tower = getattr(model, "vision_model", model)
    config = tower.config
    is_fusable = can_fuse(getattr(config, "hidden_act", None))
    if config.model_type == "dinov2" and is_fusable and not config.use_swiglu_ffn:
        _rebuild_dinov2(tower, precision)
    elif config.model_type == "siglip_vision_model" and is_fusable:
        _rebuild_siglip(tower, precision)
    elif config.model_type == "resnet" and config.hidden_act == "relu":
        _rebuild_resnet(tower, precision)
    speed_up_linear_layers(model, precision)


class _VisionBlock(Block):
    """A block that normalizes before each branch. It takes the place of one of the library's."""

    only_class_token = False

    def forward(self, tokens: Tensor, *_: object, **__: object) -> Tensor:
        projected = self.query_key_value(self.attention_norm(tokens))
        queries, keys, values = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if self.only_class_token:
            tokens, queries = tokens[:, :1], queries[:, :, :1]
        attended = attend(queries, keys, values).transpose(1, 2).flatten(2)
        tokens = self.attention_output(attended).float().add_(tokens)
        return tokens.add_(self.contract(self.expand(self.mlp_norm(tokens))))


def _rebuild_dinov2(model: Any, precision: torch.dtype) -> None:
    layers = model.encoder.layer
    for number, layer in enumerate(layers):
        parts = BlockParts(
            query=layer.attention.q_proj,
            key=layer.attention.k_proj,
            value=layer.attention.v_proj,
            attention_output=layer.attention.o_proj,
            attention_norm=layer.norm1,
            attention_scale=layer.layer_scale1.lambda1,
            expand=layer.mlp.fc1,
            contract=layer.mlp.fc2,
            mlp_norm=layer.norm2,
            mlp_scale=layer.layer_scale2.lambda1,
        )
        layers[number] = _VisionBlock(parts, model.config, precision)
    layers[-1].only_class_token = True
    _remember_positions(model.embeddings)


def _remember_positions(embeddings: Any) -> None:
    """Resize the position embeddings once for each size of image, and not for each batch."""
    resize = embeddings.interpolate_pos_encoding
    by_size: dict[tuple[int, int], Tensor] = {}

    def remembered(tokens: Tensor, height: int, width: int) -> Tensor:
        if (height, width) not in by_size:
            by_size[height, width] = resize(tokens, height, width)
        return by_size[height, width]

    embeddings.interpolate_pos_encoding = remembered


def _rebuild_siglip(tower: Any, precision: torch.dtype) -> None:
    layers = tower.encoder.layers
    for number, layer in enumerate(layers):
        parts = BlockParts(
            query=layer.self_attn.q_proj,
            key=layer.self_attn.k_proj,
            value=layer.self_attn.v_proj,
            attention_output=layer.self_attn.out_proj,
            attention_norm=layer.layer_norm1,
            expand=layer.mlp.fc1,
            contract=layer.mlp.fc2,
            mlp_norm=layer.layer_norm2,
        )
        layers[number] = _VisionBlock(parts, tower.config, precision)
    if tower.use_head:
        tower.head.attention = _OneQueryAttention(tower.head.attention, tower.head.probe)


class _OneQueryAttention(nn.Module):
    """Attention pooling by a fixed query. It projects the pooled token, and not every token."""

    def __init__(self, attention: nn.MultiheadAttention, probe: Tensor) -> None:
        super().__init__()
        query_weight, key_weight, value_weight = attention.in_proj_weight.chunk(3)
        query_bias, _, self._value_bias = attention.in_proj_bias.chunk(3)
        by_head = attention.num_heads, attention.head_dim
        query = (query_weight @ probe.flatten() + query_bias).view(by_head) * attention.head_dim**-0.5
        self._scorer = torch.einsum("hw,hwd->hd", query, key_weight.unflatten(0, by_head))
        self._value_weight = value_weight.unflatten(0, by_head)
        self._output = attention.out_proj

    def forward(self, _probe: Tensor, tokens: Tensor, _values: Tensor) -> tuple[Tensor]:
        pooled = (self._scorer @ tokens.mT).softmax(-1) @ tokens
        values = torch.einsum("nhd,hwd->nhw", pooled, self._value_weight).flatten(1) + self._value_bias
        return (self._output(values)[:, None],)


class _ResidualBlock(nn.Module):
    def __init__(self, block: Any, precision: torch.dtype) -> None:
        super().__init__()
        *inner, last = (Convolution(layer, precision, relu=True) for layer in block.layer)
        self.inner = nn.Sequential(*inner)
        self.last = last
        self.shortcut = block.shortcut
        if not isinstance(block.shortcut, nn.Identity):
            self.shortcut = Convolution(block.shortcut, precision, relu=False)

    def forward(self, maps: Tensor) -> Tensor:
        outputs: Tensor = self.last(self.inner(maps), self.shortcut(maps))
        return outputs


def _rebuild_resnet(model: Any, precision: torch.dtype) -> None:
    model.embedder.embedder = Convolution(model.embedder.embedder, precision, relu=True)
    for stage in model.encoder.stages:
        stage.layers = nn.Sequential(*(_ResidualBlock(block, precision) for block in stage.layers))
    model.pooler.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
