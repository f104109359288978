"""Rebuilds BERT, RoBERTa and MPNet for inference on a CPU. They compute the same, up to rounding.

The linear layers get the tokens of all texts in one list, so they spend nothing on padding.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from dataeff_pretrained.blocks import Block, BlockParts, attend
from dataeff_pretrained.onednn import can_fuse, speed_up_linear_layers

_FAMILIES = ("BertModel", "RobertaModel", "XLMRobertaModel", "MPNetModel")
VECTOR_LENGTH = 16
"""Softmax is several times slower on rows that do not fill whole vector registers."""
_ROWS_STEP = 16
"""oneDNN compiles a kernel for each number of rows, so that number is rounded up."""


def speed_up_text_model(model: Any, precision: torch.dtype) -> None:
    """Replace a sentence model's layers by faster ones. In other families, only the linear layers change."""
    if _can_pack(model[0]):
        transformer = model[0].auto_model
        transformer.forward = _PackedTransformer(transformer, precision)
        del transformer.encoder.layer[:]
    speed_up_linear_layers(model, precision)


def _can_pack(module: Any) -> bool:
    transformer: Any = getattr(module, "auto_model", None)
    if type(transformer).__name__ not in _FAMILIES:
        return False
    reads_last_layer = module.modality_config["text"]["method_output_name"] == "last_hidden_state"
    is_decoder = getattr(transformer.config, "is_decoder", False)
    return reads_last_layer and not is_decoder and can_fuse(transformer.config.hidden_act)


class _Packing:
    """Moves between the list of a batch's real tokens and the padded grid that attention needs."""

    def __init__(self, is_real: Tensor, heads: int) -> None:
        self.is_real = pad(is_real, (0, -is_real.shape[1] % VECTOR_LENGTH))
        texts, length = self.is_real.shape
        text_of, place_of = is_real.nonzero().T
        self.count = len(text_of)
        self.spare_rows = -self.count % _ROWS_STEP
        self._grid_shape = 3, texts, heads, length, -1
        self._heads = heads

        # Both moves copy one head of one token at a time. Padding gets a copy of the first token.
        token_at = torch.zeros(texts, length, dtype=torch.long)
        token_at[text_of, place_of] = torch.arange(self.count)
        head = torch.arange(heads)
        projection = torch.arange(3).view(3, 1, 1, 1)
        self._to_grid = ((token_at[:, None] * 3 + projection) * heads + head[:, None]).flatten()
        to_list = (text_of[:, None] * heads + head) * length + place_of[:, None]
        self._to_list = pad(to_list, (0, 0, 0, self.spare_rows)).flatten()

    def to_grid(self, projected: Tensor) -> Tensor:
        """From (tokens, 3 × heads × width) to (3, texts, heads, length, width)."""
        by_head = projected.view(len(projected) * 3 * self._heads, -1)
        return by_head.index_select(0, self._to_grid).view(self._grid_shape)

    def to_list(self, attended: Tensor) -> Tensor:
        """From (texts, heads, length, width) to (tokens, heads × width)."""
        by_head = attended.flatten(0, 2).index_select(0, self._to_list)
        return by_head.view(self.count + self.spare_rows, -1)


class _TextBlock(Block):
    """A block that normalizes after each branch."""

    def forward(self, tokens: Tensor, packing: _Packing, bias: Tensor) -> Tensor:
        queries, keys, values = packing.to_grid(self.query_key_value(tokens))
        attended = packing.to_list(attend(queries, keys, values, bias))
        tokens = self.attention_norm(self.attention_output(attended).float().add_(tokens))
        outputs: Tensor = self.mlp_norm(self.contract(self.expand(tokens)).float().add_(tokens))
        return outputs


class _PackedTransformer:
    """Takes the place of a transformer's `forward`."""

    def __init__(self, transformer: Any, precision: torch.dtype) -> None:
        config = transformer.config
        self._embeddings: nn.Module = transformer.embeddings
        self._blocks = [
            _TextBlock(_parts_of(layer), config, precision) for layer in transformer.encoder.layer
        ]
        self._position_bias = getattr(transformer.encoder, "compute_position_bias", None)
        self._heads = config.num_attention_heads
        self._precision = precision

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None, **_: object
    ) -> dict[str, Tensor]:
        is_real = attention_mask.bool()
        packing = _Packing(is_real, self._heads)
        bias = torch.where(packing.is_real, 0, -math.inf)[:, None, None]
        if self._position_bias:
            bias = bias + self._position_bias(packing.is_real[:1])
        bias = bias.to(self._precision)

        embedded = self._embeddings(input_ids=input_ids, token_type_ids=token_type_ids)
        tokens = pad(embedded[is_real], (0, 0, 0, packing.spare_rows))
        for block in self._blocks:
            tokens = block(tokens, packing, bias)
        embedded[is_real] = tokens[: packing.count]
        return {"last_hidden_state": embedded}


def _parts_of(layer: Any) -> BlockParts:
    attention = layer.attention
    if hasattr(attention, "attn"):  # MPNet
        query, key, value = attention.attn.q, attention.attn.k, attention.attn.v
        output, norm = attention.attn.o, attention.LayerNorm
    else:
        query, key, value = attention.self.query, attention.self.key, attention.self.value
        output, norm = attention.output.dense, attention.output.LayerNorm
    return BlockParts(
        query=query,
        key=key,
        value=value,
        attention_output=output,
        attention_norm=norm,
        expand=layer.intermediate.dense,
        contract=layer.output.dense,
        mlp_norm=layer.output.LayerNorm,
    )
