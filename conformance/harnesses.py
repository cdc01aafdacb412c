"""Which release of each harness is run, and with what arguments.

Read a release's defaults before pinning it: nothing but the mock may be contacted. Each data set here is generated,
and no collector of GPU or server metrics is on.
"""

import json
from dataclasses import dataclass

from mock_server import MODEL

ISL, OSL = 32, 8
# It does not import without its CUDA libraries, so the environments share one release of it.
TORCH = "torch==2.14.0"


@dataclass(frozen=True)
class Load:
    concurrency: int | None = None
    request_rate: int | None = None


@dataclass(frozen=True)
class Run:
    name: str
    arguments: str
    # In the order in which they are printed. No two loads of a harness are the same.
    loads: list[Load]
    console_is_enough: bool = False


@dataclass(frozen=True)
class Harness:
    name: str
    version: str
    # URL stands for the mock's, and OUT for the run's folder.
    command: str
    runs: list[Run]
    # Finds each load's output tokens a second, in these files of a run.
    throughput: str
    throughput_files: str = "console.txt"
    extras: str = ""
    also_install: tuple[str, ...] = ()
    never_install: tuple[str, ...] = ()
    with_dependencies: bool = True


AIPERF = Harness(
    name="aiperf",
    version="0.13.0",
    command=f"""aiperf profile --url URL --model {MODEL} --endpoint-type chat --streaming --isl {ISL} --osl {OSL}
        --no-gpu-telemetry --no-server-metrics --no-auto-plot --ui-type none --workers-max 1 --record-processors 1
        --num-dataset-entries 8 --artifact-dir OUT""",
    runs=[
        Run("sweep", "--concurrency 2,4 --request-count 8 --warmup-request-count 2", [Load(2), Load(4)]),
        Run(
            "timed", "--concurrency 3 --benchmark-duration 4.5 --benchmark-grace-period 0 --slice-duration 2", [Load(3)]
        ),
    ],
    throughput=r"│ +Output Token Throughput \(tokens/sec\) +│ +([\d.]+)",
)

GUIDELLM = Harness(
    name="guidellm",
    version="0.8.1",
    also_install=(TORCH,),
    command=f"""guidellm run --backend kind=openai_http,target=URL,model={MODEL} --disable-console-interactive
        --data kind=synthetic_text,prompt_tokens={ISL},output_tokens={OSL}
        --output kind=json,path=OUT/benchmarks.json --output kind=csv,path=OUT/benchmarks.csv""",
    runs=[
        Run(
            "warm-up",
            "--profile kind=concurrent,streams=2,warmup=0.25 --constraint kind=max_requests,count=8",
            [Load(2)],
            console_is_enough=True,
        ),
        Run(
            "sweep",
            "--profile kind=sweep,sweep_size=2,max_concurrency=4 --constraint kind=max_requests,count=4",
            [Load(1), Load(4)],
        ),
        Run(
            "timed",
            "--profile kind=concurrent,streams=3 --constraint kind=max_duration,seconds=4.5",
            [Load(3)],
            console_is_enough=True,
        ),
    ],
    # Of its tables, only that of the server's throughput has six figures in a row.
    throughput=r"^\| \S+ +(?:\| [\d.]+ +){4}\| ([\d.]+) +\| [\d.]+ +\|$",
)

EVALSCOPE = Harness(
    name="evalscope",
    version="1.14.1",
    extras="[perf]",
    command=f"""evalscope perf --url URL/v1/chat/completions --api openai --model {MODEL} --tokenizer-path {MODEL}
        --dataset random --min-prompt-length {ISL} --max-prompt-length {ISL} --min-tokens {OSL} --max-tokens {OSL}
        --sleep-interval 0 --no-timestamp --outputs-dir OUT""",
    runs=[
        Run("sweep", "--parallel 2 4 --number 4 8 --warmup-num 2", [Load(2), Load(4)]),
        Run("timed", "--parallel 3 --number 100 --duration 3", [Load(3)]),
    ],
    throughput=r"Output Throughput \(tok/s\) +│ +([\d.]+)",
)


def stages(*settings: dict[str, int]) -> str:
    return f"--load.stages '{json.dumps(settings)}'"


def fixed_length(side: str, tokens: int) -> str:
    settings = {"min": tokens, "max": tokens, "mean": tokens, "std_dev": 0}
    return " ".join(f"--data.{side}_distribution.{name} {value}" for name, value in settings.items())


INFERENCE_PERF = Harness(
    name="inference-perf",
    version="0.7.0",
    command=f"""inference-perf --server.type vllm --server.base_url URL --server.model_name {MODEL}
        --tokenizer.pretrained_model_name_or_path {MODEL} --api.type completion --api.streaming true
        --data.type random {fixed_length("input", ISL)} {fixed_length("output", OSL)} --load.num_workers 1
        --report.request_lifecycle.per_request true --storage.local_storage.path OUT""",
    runs=[
        Run(
            "sweep",
            "--load.type concurrent "
            + stages({"concurrency_level": 2, "num_requests": 4}, {"concurrency_level": 4, "num_requests": 8}),
            [Load(2), Load(4)],
        ),
        Run("timed", "--load.type constant " + stages({"rate": 3, "duration": 3}), [Load(request_rate=3)]),
    ],
    # The first table, which alone has a percentage in its fourth column.
    throughput=r"^│(?: +[\d.]+ +│){3} +[\d.]+% +│(?: +[\d.]+ +│){2} +([\d.]+)",
)

# These two run one load at a time, and have no time limit.
SERVING_RUNS = [
    Run("concurrency", "--max-concurrency 2 --num-prompts 4", [Load(2)], console_is_enough=True),
    Run("rate", "--request-rate 3 --num-prompts 8", [Load(request_rate=3)], console_is_enough=True),
]
SERVING_THROUGHPUT = r"^Output token throughput \(tok/s\): +([\d.]+)"

VLLM = Harness(
    name="vllm",
    version="0.36.0",
    # Kernels and codecs, which only its server needs.
    never_install=(
        *("fastsafetensors", "flashinfer-python", "humming-kernels", "instanttensor", "numba", "nvtx", "tilelang"),
        *("nvidia-cudnn-frontend", "nvidia-cutlass-dsl", "pynvvideocodec", "quack-kernels", "tokenspeed-mla"),
        *("torchaudio", "torchcodec"),
    ),
    command=f"""vllm bench serve --base-url URL --model {MODEL} --num-warmups 2 --disable-tqdm
        --dataset-name random --input-len {ISL} --output-len {OSL}
        --save-result --save-detailed --result-dir OUT --result-filename result.json""",
    runs=SERVING_RUNS,
    throughput=SERVING_THROUGHPUT,
)

SGLANG = Harness(
    name="sglang",
    version="1.0.1",
    # Most of its dependencies are kernels. These are what its client imports.
    with_dependencies=False,
    also_install=(
        *(TORCH, "aiohttp", "datasets", "ipython", "meteorjson", "msgspec", "pillow", "psutil", "pybase64"),
        *("pydantic", "pyzmq", "requests", "starlette", "torchvision", "transformers"),
    ),
    # The data set `random` would download ShareGPT.
    command=f"""python -m sglang.benchmark.server_traffic --backend sglang-oai --base-url URL --model {MODEL}
        --dataset-name random-ids --random-input-len {ISL} --random-output-len {OSL} --random-range-ratio 1
        --warmup-requests 2 --disable-tqdm --output-details --output-file OUT/result.jsonl""",
    runs=SERVING_RUNS,
    throughput=SERVING_THROUGHPUT,
)

GENAI_BENCH = Harness(
    name="genai-bench",
    version="0.0.5",
    command=f"""genai-bench benchmark --api-backend openai --api-base URL --api-key none --api-model-name {MODEL}
        --model-tokenizer {MODEL} --task text-to-text --traffic-scenario D({ISL},{OSL}) --dataset-path words.txt
        --max-time-per-run 1 --experiment-folder-name OUT""",
    # No warm-up, since its throughput would then be no reference: it drops the warm-up's tokens and keeps its time.
    runs=[Run("sweep", "--num-concurrency 2 --num-concurrency 4 --max-requests-per-run 8", [Load(2), Load(4)])],
    # It prints no throughput.
    throughput_files="D*.json",
    throughput=r'"mean_output_throughput_tokens_per_s": ([\d.]+)',
)

HARNESSES = {each.name: each for each in (AIPERF, GUIDELLM, EVALSCOPE, INFERENCE_PERF, VLLM, SGLANG, GENAI_BENCH)}
