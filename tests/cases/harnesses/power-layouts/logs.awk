# Writes a result and a power log for each layout. The run is from 2026-12-01 10:00:00 to 10:00:16 UTC.
# GPU 1 serves at 500 W, and GPU 0 idles at 70 W.

function write(file, line) {
    split(file, parts, "/")
    if (!(parts[1] in made)) {
        made[parts[1]] = system("mkdir -p in/" parts[1])
        printf "{\"date\": \"20261201-100016\", \"model_id\": \"%s\", \"duration\": 16.0, \"completed\": 100, " \
            "\"backend\": \"vllm\", \"num_prompts\": 100, \"total_input_tokens\": 102400, " \
            "\"total_output_tokens\": 12800, \"request_throughput\": 6.25, \"output_throughput\": 800.0, " \
            "\"total_token_throughput\": 7200.0, \"median_tpot_ms\": 10.0}\n", parts[1] > ("in/" parts[1] "/result.json")
    }
    print line > ("in/" file)
}

function watts(value) { return "{\"value\": " value ", \"unit\": \"W\"}" }

BEGIN {
    banner = "'CTRL' + 'C' to stop watching output:"
    write("amd-csv/gpu.csv", banner)
    write("amd-table/gpu.log", banner)
    write("amd-json/gpu.json", banner)
    write("amd-metric/gpu.json", "[")
    write("amd-metric-data/gpu.json", "{\"gpu_data\": [")
    write("dmon-csv/gpu.csv", "#Date, Time, gpu, pwr, gtemp, mtemp")
    write("no-time/gpu.log", "# gpu    pwr  gtemp  mtemp\n# Idx      W      C      C")
    write("no-date/gpu.log", "#Time        gpu    pwr\n#HH:MM:SS    Idx      W")
    write("milliwatts/gpu.csv", "timestamp,gpu,power_usage")
    write("zeros/gpu.csv", "timestamp,gpu,power_usage")
    write("foreign/gpu.csv", "device,Average Graphics Package Power (W)")
    write("snapshot/gpu.csv", "index, power.draw [W]\n0, 70.00 W\n1, 70.00 W")
    write("collector/gpu.csv", "schema_version,timestamp_unix,scrape_seq,hostname,gpu_index,gpu_uuid,power_w")

    for (second = -2; second <= 18; second++) {
        epoch = 1796119200 + second
        clock = second < 0 ? sprintf("09:59:%02d", 60 + second) : sprintf("10:00:%02d", second)
        write("amd-csv/gpu.csv", "\ntimestamp,gpu,xcp,power_usage,max_power")
        write("amd-table/gpu.log", " TIMESTAMP  GPU  XCP  POWER  PWR_CAP   GPU_T")
        write("amd-json/gpu.json", "[")
        if (second == -2 || second == 8) {
            write("dmon/gpu.log", "#Date       Time        gpu    pwr  gtemp  mtemp")
            write("dmon/gpu.log", "#YYYYMMDD   HH:MM:SS    Idx      W      C      C")
        }
        for (gpu = 0; gpu < 2; gpu++) {
            draw = gpu ? 500 : 70
            start = sprintf("{\"timestamp\": %d, \"gpu\": %d, ", epoch, gpu)
            metric = start "\"power\": {\"socket_power\": " watts(draw) "}}" (second == 18 && gpu ? "" : ",")
            write("amd-csv/gpu.csv", sprintf("%d,%d,0,%d,750", epoch, gpu, draw))
            write("amd-table/gpu.log", sprintf("%d %4d    0 %4d W    750 W   60 °C", epoch, gpu, draw))
            write("amd-json/gpu.json", start "\"power_usage\": " watts(draw) (gpu ? "}\n]" : "},"))
            write("amd-metric/gpu.json", metric)
            write("amd-metric-data/gpu.json", metric)
            write("dmon/gpu.log", sprintf(" 20261201   %s %6d %6d     60      -", clock, gpu, draw))
            write("dmon-csv/gpu.csv", sprintf("20261201, %s, %d, %d, 60, -", clock, gpu, draw))
            write("no-time/gpu.log", sprintf("%5d %6d     60      -", gpu, draw))
            write("no-date/gpu.log", sprintf(" %s %6d %6d", clock, gpu, draw))
            write("no-header/power.csv", sprintf("20261201, %s, %d, %d, 60, -", clock, gpu, draw))
            write("milliwatts/gpu.csv", sprintf("%d,%d,%d", epoch, gpu, draw * 1000))
            write("zeros/gpu.csv", sprintf("%d,1,0", epoch))
            write("foreign/gpu.csv", sprintf("card%d,%d.0", gpu, draw))
            write("collector/gpu.csv", sprintf("4,%d,%d,a,%d,GPU-%d,%d", epoch, second + 2, gpu, gpu, draw))
        }
    }
    write("amd-metric/gpu.json", "]")
    write("amd-metric-data/gpu.json", "]}")
}
