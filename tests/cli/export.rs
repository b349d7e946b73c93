//! Exports, and reading them back.

use itertools::Itertools;
use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    record::Field,
};
use serde_json::{Value, json};

use crate::harness::{Desk, assert_has};

const TABLE: &str =
    "trial,label,chunk,mkfs_options,param_note,workload,bytes_per_s,seconds,status,reason,flags
1,=1+1,64k,-m 0,\"a,\"\"b\"\"\",read,1024.5,2,ok,,cached busy
2,@home,512K,,'=x,,,,failed,it broke,
,,1M,,,,,,skipped,no room,
";

fn without_source(desk: &Desk, folder: &str) -> Vec<Value> {
    desk.rows(folder).into_iter().update(|row| row["source"] = Value::Null).collect()
}

#[test]
fn what_was_not_measured_is_null_and_a_skip_has_no_trial() {
    let desk = Desk::new();
    desk.import("table", TABLE);
    let columns = ["trial", "chunk", "workload", "bytes_per_s", "ops_per_s", "status", "flags"];
    let rows =
        desk.rows("table").iter().map(|row| columns.map(|name| row[name].clone())).collect_vec();
    assert_eq!(
        json!(rows),
        json!([
            [1, "64K", "read", 1024.5, null, "ok", "cached busy"],
            [2, "512K", null, null, null, "failed", null],
            [null, "1M", null, null, null, "skipped", null],
        ])
    );
}

#[test]
fn csv_disarms_formulas_and_comes_back_the_same_from_a_spreadsheet() {
    let desk = Desk::new();
    desk.import("table", TABLE);
    let csv = desk.run("export table --format csv").ok();
    for cell in [",'=1+1,", ",'-m 0,", ",'@home,", ",'=x,"] {
        assert_has(&csv, cell);
    }
    let mut writer = csv::WriterBuilder::new()
        .delimiter(b';')
        .terminator(csv::Terminator::CRLF)
        .from_writer("\u{feff}".as_bytes().to_vec());
    for row in csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes()).records() {
        writer
            .write_record(row.unwrap().iter().map(|cell| cell.replace("1024.5", "1,0245E+03")))
            .unwrap();
    }
    for (name, saved) in
        [("plain", csv.clone().into_bytes()), ("resaved", writer.into_inner().unwrap())]
    {
        desk.import(name, saved);
        assert_eq!(without_source(&desk, name), without_source(&desk, "table"), "{name}");
    }
}

#[test]
fn a_title_above_the_header_and_points_in_whole_numbers_change_nothing() {
    let desk = Desk::new();
    let title = "New disks,,,\nthe second trial,,,\n,,,\n";
    desk.import("sheet", format!("{title}trial,members,workload,ops_per_s\n1.0,3.0,read,50.0\n"));
    let row = &desk.rows("sheet")[0];
    assert_eq!(json!([row["members"], row["ops_per_s"]]), json!(["3", 50.0]));
}

#[test]
fn another_library_reads_the_parquet() {
    let desk = Desk::new();
    desk.import("table", TABLE);
    desk.run("export table --format parquet --output table.parquet").ok();
    let reader =
        SerializedFileReader::new(std::fs::File::open(desk.path("table.parquet")).unwrap())
            .unwrap();
    let cell = |(name, field): (String, Field)| match field {
        Field::Null => (name, Value::Null),
        Field::Long(count) => (name, count.into()),
        Field::Double(number) => (name, number.into()),
        Field::Str(text) => (name, text.into()),
        other => panic!("{other:?}"),
    };
    let rows = reader
        .get_row_iter(None)
        .unwrap()
        .map(|row| Value::Object(row.unwrap().into_columns().into_iter().map(cell).collect()));
    assert_eq!(rows.collect_vec(), desk.rows("table"));
}

#[test]
fn a_format_1_result_folder_opens_whole() {
    let (desk, folder) = (Desk::new(), crate::project("fixtures/format-1"));
    let then: Vec<Value> =
        serde_json::from_str(&std::fs::read_to_string(folder.with_extension("json")).unwrap())
            .unwrap();
    let folder = format!("'{}'", folder.display());
    for (then, now) in then.iter().zip_eq(desk.rows(&folder)) {
        then.as_object()
            .unwrap()
            .iter()
            .for_each(|(column, value)| assert_eq!(&now[column], value, "{column}"));
    }
    let report = desk.json(&format!("report {folder}"));
    assert_has(&report["verdicts"][0]["recipe"]["script"].to_string(), "mdadm --create");
}
