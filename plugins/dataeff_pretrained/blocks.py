"""A transformer block for inference on a CPU, built from the weights of one of the library's blocks."""

from typing import Any

import attrs
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from dataeff_pretrained.onednn import Dense


@attrs.frozen(kw_only=True)
class BlockParts:
    """The layers of a block, whatever its family calls them. The scales multiply each branch's output."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_output: nn.Linear
    attention_norm: nn.Module
    expand: nn.Linear
    contract: nn.Linear
    mlp_norm: nn.Module
    attention_scale: Tensor | None = None
    mlp_scale: Tensor | None = None


class Block(nn.Module):
    """Attention and an MLP. The sums and the norms between them stay in float32."""

    def __init__(self, parts: BlockParts, config: Any, precision: torch.dtype) -> None:
        super().__init__()
        self.heads: int = config.num_attention_heads
        self.query_key_value = _query_key_value(parts, self.heads, precision)
        self.attention_output = _scaled(parts.attention_output, parts.attention_scale, precision)
        self.attention_norm = parts.attention_norm
        self.expand = Dense(parts.expand.weight, parts.expand.bias, precision, config.hidden_act)
        self.contract = _scaled(parts.contract, parts.mlp_scale, precision)
        self.mlp_norm = parts.mlp_norm


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return attention over tensors (batch, heads, tokens, width). The queries are scaled already."""
    if queries.dtype == torch.float32:
        return scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
    # Torch's fused attention is no faster in bfloat16 than in float32, and these products are.
    scores = queries @ keys.mT
    if bias is not None:
        scores += bias
    return scores.softmax(-1) @ values


def _query_key_value(parts: BlockParts, heads: int, precision: torch.dtype) -> Dense:
    """Return the three projections as one, with the scale of the scores folded into the queries."""
    scale = (parts.query.out_features // heads) ** -0.5
    weight = torch.cat([scale * parts.query.weight, parts.key.weight, parts.value.weight])
    if parts.query.bias is None:
        return Dense(weight, None, precision)
    # The keys' bias adds the same to all scores of a query. Without it they are smaller, and round less.
    bias = torch.cat([scale * parts.query.bias, torch.zeros_like(parts.query.bias), parts.value.bias])
    return Dense(weight, bias, precision)


def _scaled(layer: nn.Linear, scale: Tensor | None, precision: torch.dtype) -> Dense:
    if scale is None:
        return Dense(layer.weight, layer.bias, precision)
    return Dense(scale[:, None] * layer.weight, scale * layer.bias, precision)
