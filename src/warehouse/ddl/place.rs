//! A folder of the lake, as each engine addresses it.

use super::{Dialect, Layout};
use crate::secrets;
use crate::store::{Location, Options};

const ENDPOINT_KEYS: [&str; 5] =
    ["aws_endpoint_url_s3", "endpoint", "endpoint_url", "aws_endpoint", "aws_endpoint_url"];

#[derive(Clone)]
pub struct Place {
    root: Root,
    /// Empty, or starts with a slash.
    path: String,
}

#[derive(Clone)]
enum Root {
    Disk,
    S3 { bucket: String, endpoint: Option<String> },
    Google { bucket: String },
    Azure { account: String, container: String },
}

impl Place {
    pub fn of(location: &Location) -> Self {
        let Location::Remote { url, key, options } = location else {
            return Self { root: Root::Disk, path: location.to_string() };
        };
        let host = url.host_str().unwrap_or_default().to_owned();
        let root = match url.scheme() {
            "s3" | "s3a" => Root::S3 {
                bucket: host,
                endpoint: setting(
                    options,
                    &ENDPOINT_KEYS,
                    &["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"],
                ),
            },
            "gs" => Root::Google { bucket: host },
            _ => match host.split_once('.') {
                Some((account, _)) => Root::Azure { account: account.to_owned(), container: url.username().to_owned() },
                None => {
                    let account = setting(
                        options,
                        &["account_name", "azure_storage_account_name"],
                        &["AZURE_STORAGE_ACCOUNT_NAME"],
                    );
                    Root::Azure { account: account.unwrap_or_else(|| "YOUR-ACCOUNT".to_owned()), container: host }
                }
            },
        };
        Self { root, path: if key.is_empty() { String::new() } else { format!("/{key}") } }
    }

    /// A place to fill in, if the engine cannot read from `lake`'s kind of store.
    pub fn stand_in(dialect: Dialect, lake: &Place) -> Option<Self> {
        let bucket = "YOUR-BUCKET".to_owned();
        let root = match (dialect, &lake.root) {
            (Dialect::Athena, Root::S3 { .. }) | (Dialect::Bigquery, Root::Google { .. }) => return None,
            (Dialect::Bigquery, _) => Root::Google { bucket },
            (Dialect::Athena, _) | (Dialect::Snowflake, Root::Disk) => Root::S3 { bucket, endpoint: None },
            _ => return None,
        };
        Some(Self { root, path: String::new() })
    }

    pub fn join(&self, below: &str) -> Self {
        Self { root: self.root.clone(), path: format!("{}/{below}", self.path) }
    }

    pub fn url(&self, dialect: Dialect) -> String {
        let root = match (&self.root, dialect) {
            (Root::Disk, Dialect::Duckdb | Dialect::Clickhouse) => String::new(),
            (Root::Disk, _) => "file://".to_owned(),
            (Root::S3 { bucket, endpoint: Some(endpoint) }, Dialect::Clickhouse) => {
                format!("{}/{bucket}", secrets::scrub(endpoint).trim_end_matches('/'))
            }
            (Root::S3 { bucket, .. }, Dialect::Spark) => format!("s3a://{bucket}"),
            (Root::S3 { bucket, .. }, _) => format!("s3://{bucket}"),
            (Root::Google { bucket }, Dialect::Clickhouse) => format!("https://storage.googleapis.com/{bucket}"),
            (Root::Google { bucket }, Dialect::Snowflake) => format!("gcs://{bucket}"),
            (Root::Google { bucket }, _) => format!("gs://{bucket}"),
            (Root::Azure { container, .. }, Dialect::Duckdb) => format!("az://{container}"),
            (Root::Azure { account, container }, Dialect::Snowflake) => {
                format!("azure://{account}.blob.core.windows.net/{container}")
            }
            (Root::Azure { account, container }, _) => format!("abfss://{container}@{account}.dfs.core.windows.net"),
        };
        format!("{root}{}", self.path)
    }

    /// The call by which ClickHouse reads the files here.
    pub fn table_function(&self, layout: Layout) -> String {
        let literal = |text: &str| Dialect::Clickhouse.literal(text);
        let (on_disk, in_azure, in_bucket, format) = match layout {
            Layout::Current => ("file", "azureBlobStorage", "s3", ", 'Parquet'"),
            Layout::Delta => ("deltaLakeLocal", "deltaLakeAzure", "deltaLake", ""),
        };
        match &self.root {
            Root::Disk => format!("{on_disk}({}{format})", literal(&self.path)),
            Root::Azure { account, container } => {
                let service = format!("https://{account}.blob.core.windows.net");
                let blobs = self.path.trim_start_matches('/');
                format!("{in_azure}({}, {}, {})", literal(&service), literal(container), literal(blobs))
            }
            _ => format!("{in_bucket}({}{format})", literal(&self.url(Dialect::Clickhouse))),
        }
    }
}

fn setting(options: &Options, names: &[&str], variables: &[&str]) -> Option<String> {
    names
        .iter()
        .find_map(|name| options.get(*name).cloned())
        .or_else(|| variables.iter().find_map(|variable| std::env::var(variable).ok()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_engine_gets_its_own_form_of_url() {
        const AZURE: &str = "abfss://box@acme.dfs.core.windows.net/lake";
        for (lake, dialect, expected) in [
            ("s3://bench", Dialect::Spark, "s3a://bench/current"),
            ("s3a://bench/a/lake/", Dialect::Athena, "s3://bench/a/lake/current"),
            ("gs://bench/lake", Dialect::Snowflake, "gcs://bench/lake/current"),
            (AZURE, Dialect::Trino, "abfss://box@acme.dfs.core.windows.net/lake/current"),
            (AZURE, Dialect::Snowflake, "azure://acme.blob.core.windows.net/box/lake/current"),
        ] {
            let location = Location::parse(lake, std::path::Path::new(".")).unwrap();
            assert_eq!(Place::of(&location).join("current").url(dialect), expected);
        }
    }
}
