api:
  type: completion
  streaming: true
  headers: null
  slo_unit: null
  slo_tpot_header: null
  slo_ttft_header: null
  response_format: null
  session_id_header_key: null
  session_token_header_key: null
data:
  type: random
  path: null
  corpus_file_path: null
  input_distribution:
    min: 32
    max: 32
    mean: 32.0
    std_dev: 0.0
    total_count: 9
    type: normal
    variance: null
    skew: 0.0
  output_distribution:
    min: 8
    max: 8
    mean: 8.0
    std_dev: 0.0
    total_count: 9
    type: normal
    variance: null
    skew: 0.0
  shared_prefix: null
  multimodal: null
  trace: null
  otel_trace_replay: null
  weka_trace_replay: null
  conversation_replay: null
  visionarena: null
  synthetic_agentic: null
  use_chat_template: false
load:
  type: concurrent
  interval: 1.0
  stages:
  - num_requests: 4
    concurrency_level: 2
    rate: 4.0
    duration: 1
  - num_requests: 8
    concurrency_level: 4
    rate: 8.0
    duration: 1
  sweep: null
  num_workers: 1
  worker_max_concurrency: 0
  worker_max_tcp_connections: 2500
  trace: null
  circuit_breakers: []
  request_timeout: null
  request_retries: 0
  request_retry_backoff_sec: 0.5
  stage_teardown_grace_seconds: 120.0
  lora_traffic_split: null
  base_seed: 1798557471138
metrics: null
report:
  request_lifecycle:
    summary: true
    per_stage: true
    per_request: true
    per_request_fields:
      request: true
      response: true
      info: true
      response_chunks: true
      computed_metrics: false
    per_adapter: true
    per_adapter_stage: false
    percentiles:
    - 0.1
    - 1.0
    - 5.0
    - 10.0
    - 25.0
    - 50.0
    - 75.0
    - 90.0
    - 95.0
    - 99.0
    - 99.9
    use_server_output_tokens: false
    max_error_messages: 100
  prometheus:
    summary: true
    per_stage: false
  session_lifecycle:
    summary: true
    per_stage: true
    per_session: false
  goodput: null
storage:
  local_storage:
    path: in/sweep
    report_file_prefix: null
  google_cloud_storage: null
  simple_storage_service: null
server:
  type: vllm
  model_name: acme/Mock-1
  base_url: http://127.0.0.1:43747
  ignore_eos: true
  api_key: null
  cert_path: null
  key_path: null
tokenizer:
  pretrained_model_name_or_path: acme/Mock-1
  trust_remote_code: null
  token: null
  load_timeout: 300.0
circuit_breakers: null
