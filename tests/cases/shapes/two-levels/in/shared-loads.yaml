model: A-7B
concurrency: [8,16,32]
vllm:
  output_tps: [800,1400,2100]
  ttft_p50_ms: [90,120,150]
sglang:
  output_tps: [840,1500,2200]
  ttft_p50_ms: [80,110,140]
