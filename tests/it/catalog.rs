//! A team's own catalog, laid over the built-in one.

use crate::expected::expect;
use crate::support::Scratch;

fn lake(catalog: &str, rows: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("inferlake.toml", "catalog = 'ours.toml'\n[[source]]\nurl = 'results'\n");
    scratch.write("ours.toml", catalog);
    scratch
        .write("results/a.csv", format!("model,hardware,concurrency,isl,osl,num_gpus,total_tps,tpot_p50_ms\n{rows}"));
    scratch.run(&["run"]).success();
    scratch
}

#[test]
fn a_price_applies_however_its_part_is_spelt() {
    let price = |part| format!("[hardware.'{part}']\nprices = [{{ from = 2020-01-01, owned = 3.6 }}]\n");
    let rows = "m,MI300X,1,128,128,1,1000,20\nm,H100 SXM,2,128,128,1,1000,20\nm,H100,4,128,128,1,500,20\n";
    // $3.60 an hour buys 3.6 million tokens at 1,000 a second.
    expect(
        &lake(&(price("AMD MI300X") + &price("NVIDIA H100")), rows),
        "select hardware, usd_per_mtok_owned, kw_per_gpu is not null as has_power from points",
        &["mi300x | 1.000 | true", "h100 | 1.000 | true", "h100 | 2.000 | true"],
    );
}

#[test]
fn a_renamed_model_keeps_its_built_in_aliases() {
    let rows = "dsr1,h100,1,128,128,1,1000,20\nDeepSeek-R1,h100,2,128,128,1,1500,25\n";
    let lake = lake("[model.Reasoner-1]\naliases = ['DeepSeek-R1']\n", rows);
    expect(&lake, "select model, count(*) from points group by model", &["Reasoner-1 | 2"]);
    lake.run(&["plan", "--model", "reasoner1", "--workload", "128/128", "--interactivity", "40"])
        .success()
        .says("h100");
}
