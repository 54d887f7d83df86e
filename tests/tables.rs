//! Real tables: formats, continuous columns, gaps and knowledge, through the command line.

mod common;
use common::*;
use itertools::Itertools;
use rand::RngExt;
use std::io::Write;

/// X → Y → Z with correlations of 0.9, and a column of letters that has nothing to do with them.
fn gaussian_chain(rows: usize) -> Vec<([f64; 3], &'static str)> {
    let mut rng = stream(1, 0);
    let row = |_| {
        let mut normal =
            || (-2.0 * rng.random::<f64>().ln()).sqrt() * (std::f64::consts::TAU * rng.random::<f64>()).cos();
        let x = normal();
        let y = 0.9 * x + 0.19f64.sqrt() * normal();
        ([x, y, 0.9 * y + 0.19f64.sqrt() * normal()], ["é", "b", "c"][rng.random_range(0..3)])
    };
    (0..rows).map(row).collect()
}

fn csv_of(header: &str, rows: impl Iterator<Item = String>) -> String {
    std::iter::once(header.into()).chain(rows).join("\n") + "\n"
}

#[test]
fn a_gaussian_chain_gets_no_edge_between_its_ends() {
    let rows = gaussian_chain(5000);
    for (text, score) in [
        (csv_of("x,y,z", rows.iter().map(|(row, _)| row.iter().join(","))), "bge"),
        (csv_of("x,y,z,t", rows.iter().map(|(row, letter)| format!("{},{letter}", row.iter().join(",")))), "bdeu"),
        (csv_of("x,y,z", rows.iter().map(|(row, _)| row.map(f64::exp).iter().join(","))), "bge"),
    ] {
        let run = run(&file_with(text), "--seed 1");
        assert_eq!(run.summary["settings"]["score"], score);
        let edges = run.edges();
        assert!(
            adjacency(&edges, "x", "z") < 0.5 && adjacency(&edges, "x", "y").min(adjacency(&edges, "y", "z")) > 0.99,
            "{edges:?}"
        );
    }
}

#[test]
fn units_order_and_the_names_of_levels_do_not_matter() {
    let rows = gaussian_chain(40);
    for (header, other_header) in [("x,y,z", "z,x,y"), ("x,y,z,t", "z,x,y,t")] {
        let keep = |cells: [String; 4]| cells[..header.split(',').count()].join(",");
        let original = rows
            .iter()
            .map(|([x, y, z], letter)| keep([x.to_string(), y.to_string(), z.to_string(), (*letter).into()]));
        let changed = rows.iter().rev().map(|([x, y, z], letter)| {
            keep([(z * 1e-6).to_string(), (500.0 - 30.0 * x).to_string(), y.to_string(), letter.replace('b', "zz")])
        });
        let [a, b] = [csv_of(header, original), csv_of(other_header, changed)]
            .map(|text| run(&file_with(text), "--seed 1 --precision 0.01").edges());
        assert!(largest_difference(&a, &b) <= 0.02);
    }
}

fn as_workbook(rows: &[([f64; 3], &str)]) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet().write(0, 0, "A title").unwrap().write_row(2, 0, ["x", "y", "z", "t"]).unwrap();
    for (line, (row, letter)) in (3..).zip(rows) {
        sheet.write_row(line, 0, *row).unwrap().write(line, 3, *letter).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

fn as_parquet(rows: &[([f64; 3], &str)]) -> Vec<u8> {
    use parquet::data_type::{ByteArrayType, DoubleType};
    let schema =
        "message table { required double x; required double y; required double z; required binary t (STRING); }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut writer =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for index in 0..4 {
        let mut column = group.next_column().unwrap().unwrap();
        match index {
            3 => column.typed::<ByteArrayType>().write_batch(
                &rows.iter().map(|row| row.1.into()).collect_vec(),
                None,
                None,
            ),
            _ => {
                column.typed::<DoubleType>().write_batch(&rows.iter().map(|row| row.0[index]).collect_vec(), None, None)
            }
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn every_format_gives_the_same_edges() {
    let rows = gaussian_chain(400);
    let clean = csv_of("x,y,z,t", rows.iter().map(|(row, letter)| format!("{},{letter}", row.iter().join(","))));
    let edges = |bytes: &[u8]| run(&file_with(bytes), "--seed 1 --iterations 40").edges_csv.unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    let european = encoding_rs::WINDOWS_1252
        .encode(&clean.replace(',', " ; ").replace('.', ",").replace('\n', "\r\n"))
        .0
        .into_owned();
    for bytes in [gzip.finish().unwrap(), european, as_workbook(&rows), as_parquet(&rows)] {
        assert_eq!(edges(&bytes), edges(clean.as_bytes()));
    }
}

#[test]
fn gaps_and_interventions_give_the_same_bytes_on_any_backend_and_threads() {
    let complete = std::fs::read_to_string(simulate(&data("asia.bif"), 300, 1)).unwrap();
    let (header, rows) = complete.split_once('\n').unwrap();
    let blank = |(row, line): (usize, &str)| {
        let cells =
            line.split(',').enumerate().map(|(column, cell)| if (row * 7 + column * 3) % 11 == 0 { "" } else { cell });
        cells.chain([["", "smoke", "lung;bronc"][row % 3]]).join(",")
    };
    let table = file_with(csv_of(&format!("{header},do"), rows.lines().enumerate().map(blank)));
    let flags = "--interventions do --seed 1 --iterations 60";
    let expected = run(&table, &format!("{flags} --threads 1"));
    assert_eq!(expected.summary["rows"], 300);
    for backend in backends("the same-bytes test with gaps") {
        let run = run(&table, &format!("{flags} --backend {backend} --threads 2 --shards 3"));
        assert_eq!((run.summary["backend"].as_str(), &run.edges_csv), (Some(backend), &expected.edges_csv));
        assert!(run.summary["scorer"]["gpu_failure"].is_null());
    }
}

#[test]
fn knowledge_is_obeyed_in_either_format() {
    let table = noise(12, 200, 2, 1, |row| row[1] |= row[0]);
    let edges = |knowledge: &str| {
        let file = file_with(knowledge);
        run(&table, &format!("--seed 1 --knowledge {}", file.display())).edges()
    };
    let tetrad = edges("/knowledge\naddtemporal\n1* v1 v2\n2 v0\n\nforbiddirect\n* v9\n\nrequiredirect\nv3 v4\n");
    assert_eq!(
        tetrad,
        edges(
            "From;To;Prior\nv1;v2;forbidden\nv2;v1;0\nv0;v1;Forbidden\nv0;v2;forbidden\n*;v9;forbidden\nv3;v4;required\n"
        )
    );
    assert!(
        arc(&tetrad, "v3", "v4") == 1.0 && arc(&tetrad, "v1", "v0") > 0.99 && tetrad.keys().all(|(_, to)| to != "v9")
    );

    // A probability multiplies an arc's odds, however many variables there are.
    let [even, likely] = [0.5, 0.9].map(|chance| arc(&edges(&format!("from,to,prior\nv5,v6,{chance}\n")), "v5", "v6"));
    assert!((likely - 9.0 * even / (1.0 + 8.0 * even)).abs() < 0.05, "{even} {likely}");
}

#[test]
fn bad_knowledge_is_refused_with_the_lines_at_fault() {
    let folder = tempfile::tempdir().unwrap();
    for (lines, expected) in [
        (
            "HR,CO,required\nCO,CATECOL,0.5",
            "line 3: \"CATECOL\" is no variable of the table. Did you mean \"CATECHOL\"?",
        ),
        ("HR,CO,required\nPAP,CO,required\nCO,BP,required\nBP,HR,required", "line(s) 2, 4, 5 form a cycle"),
        ("HR,*,forbidden\nHR,CO,required", "required on line 3 and forbidden on line 2"),
        ("HR,CO,required\nBP,CO,required\nPAP,CO,required", "line(s) 2, 3, 4 require more parents"),
        ("HR,CO,0.3\nHR,CO,0.4", "lines 2 and 3"),
        ("HR,CO,90", "line 2: the prior is \"90\""),
        ("HR,HR,required", "line 2: an arc from a variable to itself"),
    ] {
        let knowledge = file_with(format!("from,to,prior\n{lines}\n"));
        let output = program()
            .current_dir(&folder)
            .arg("run")
            .arg(data("alarm.csv"))
            .args(["--max-parents", "2", "--knowledge"])
            .arg(&knowledge)
            .output()
            .unwrap();
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(expected), "{}", text(&output.stderr));
    }
}
