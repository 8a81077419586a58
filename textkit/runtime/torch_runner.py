"""Run a network under torch: on a GPU, or while it trains."""

import torch

from textkit.errors import OptionError
from textkit.images import Array
from textkit.runtime.network import Network


def on_device(network: Network, device: str) -> TorchRunner:
    try:
        return TorchRunner(network.to(torch.device(device)))
    except (RuntimeError, AssertionError) as error:
        raise OptionError(f"cannot use device {device!r}: {str(error).splitlines()[0]}") from error


class TorchRunner:
    """Runs a network where it is, in half precision on CUDA. The caller sets it to `eval`."""

    def __init__(self, network: Network) -> None:
        self.network = network

    @property
    def batch_pixels(self) -> int:
        on_cpu = all(weight.is_cpu for weight in self.network.parameters())
        return 32 * 128 * (32 if on_cpu else 1024)

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        try:
            tensors = [self.network.tensor(array) for array in inputs.values()]
            with torch.no_grad(), torch.autocast("cuda", torch.float16, tensors[0].is_cuda):
                outputs = self.network(*tensors)
        except torch.OutOfMemoryError as error:
            raise MemoryError from error
        return {name: value.float().cpu().numpy() for name, value in outputs.items()}
