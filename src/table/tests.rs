use super::*;
use crate::clock::Clock;
use crate::error::{Error, Result};

const CLEAN: &str = "smoker,cough,région\nyes,1,Nord\nno,0,Côte\nno,1,None\nyes,1,Côte\nno,0,Nord\n";

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Reading> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path().into(), options, &Clock::start(None))
}

fn contents(bytes: impl AsRef<[u8]>) -> Vec<(String, Vec<Code>)> {
    let table = read_with(bytes, &ReadOptions::default()).unwrap().table;
    table.vars().map(|var| (table.name(var).into(), table.codes(var).into())).collect()
}

fn refusal(text: &str) -> String {
    match read_with(text, &ReadOptions::default()) {
        Err(Error::Input(message)) => message,
        _ => panic!("{text:?} was not refused"),
    }
}

fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    (0..40).fold(format!("a,b,{name}\n"), |text, row| format!("{text}{},{},{}\n", row % 2, row % 3, cell(row)))
}

#[test]
fn reads_a_clean_table() {
    let expected = [("smoker", [1, 0, 0, 1, 0]), ("cough", [1, 0, 1, 1, 0]), ("région", [2, 0, 1, 0, 2])];
    assert_eq!(contents(CLEAN), expected.map(|(name, codes)| (name.to_string(), codes.to_vec())));
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = encoding_rs::WINDOWS_1252.encode(CLEAN).0.into_owned();
    let texts = [
        CLEAN.replace(',', ";").replace(";1;", ";1,0;"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replacen("yes,1", "YES,1.0", 1),
        CLEAN.replace("no", "\"no\""),
        CLEAN.replacen("Côte", "Co\u{302}te.", 1),
        format!("\u{feff}{CLEAN}"),
        format!("Survey of 2026\n\n{CLEAN}"),
        format!("Survey of 2026,,\n{CLEAN}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, windows]) {
        assert_eq!(contents(&bytes), contents(CLEAN), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn genotypes_keep_their_case() {
    assert_eq!(contents("g,h\nAA,x\nAa,y\naa,x\n")[0].1, [0, 1, 2]);
}

#[test]
fn faults_are_named_with_their_place() {
    for (text, expected) in [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\nx\ny,x\n", "line 3: the row has 1 cells, but the header has 2"),
        ("a,b\nx,y\ny,x\nx,y,z\n", "line 4: the row has 3 cells"),
        ("a,b,a\nx,y,z\n", "columns 1 and 3 are both named \"a\""),
        ("x,u\ny,v\nx,v\ny,u\n", "is also a value"),
        ("a\nx\ny\n", "a network needs two"),
        ("0.5,1.5\n0.1,0.2\n0.3,0.1\n", "looks like a row of data"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4: the last row is marked"),
        (&with_column("c", |row| format!("{} g", row % 15)), "\"0 g\" is no plain number"),
        ("a;b\n1,234;1\n999;2\n", "decimals or thousands"),
        ("a;b\n1.234;1,5\n999;2\n", "decimals or thousands"),
        ("PK\u{3}\u{4}\0\0", "binary"),
        (
            &with_column("c", |row| if row == 0 { "kg".into() } else { (row % 4).to_string() }),
            "line 2, column \"c\": \"kg\"",
        ),
        (
            &with_column("c", |row| if row == 7 { "ten".into() } else { (row % 15).to_string() }),
            "line 9, column \"c\": \"ten\"",
        ),
    ] {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn identifiers_constants_and_twins_are_left_out_and_named() {
    let third = |text: String, options: &ReadOptions| read_with(text, options).unwrap().account.columns.remove(2);
    let default = &ReadOptions::default();
    assert_eq!(third(with_column("c", |row| (row + 1).to_string()), default).reason.as_deref(), Some("an identifier"));
    assert_eq!(
        third(with_column("c", |row| format!("case {row}")), default).reason.as_deref(),
        Some("an identifier or free text")
    );
    assert_eq!(
        third(with_column("c", |row| ["same", "Same"][row % 2].into()), default).reason.as_deref(),
        Some("constant")
    );
    let twin = || with_column("c", |row| ["z", "x", "y"][row % 3].into());
    assert_eq!(third(twin(), default).twin_of.as_deref(), Some("b"));
    assert_eq!(third(twin(), &ReadOptions { keep_duplicates: true, ..default.clone() }).kind, Kind::Categorical);
    let declared = ReadOptions { categorical: vec!["a,c".into()], ..default.clone() };
    assert_eq!(third(with_column("c", |row| (row % 20).to_string()), &declared).levels, 20);
}

#[test]
fn gaps_are_kept_or_become_a_level_or_drop_their_rows() {
    let text = "a,b\nx,u\ny,NA\nz,?\ny,v\nx,v\n";
    let levels = |options: ReadOptions| {
        let table = read_with(text, &options).unwrap().table;
        (table.rows(), table.levels(0), table.levels(1))
    };
    assert_eq!(read_with(text, &ReadOptions::default()).unwrap().table.gaps(1), [1, 2]);
    assert_eq!(levels(ReadOptions { missing: Missing::Level, ..Default::default() }), (5, 3, 3));
    assert_eq!(levels(ReadOptions { missing: Missing::Drop, ..Default::default() }), (3, 2, 2));
    assert_eq!(levels(ReadOptions { gaps: Some(Vec::new()), ..Default::default() }), (5, 3, 4));
}

#[test]
fn a_mixed_table_cuts_measurements_at_quantiles_and_keeps_ties_together() {
    let reading = read_with(with_column("c", |row| format!("{}.5", row.max(19))), &ReadOptions::default()).unwrap();
    assert_eq!(
        (reading.account.columns[2].kind, reading.account.columns[2].cut_points.as_slice()),
        (Kind::Binned, &[20.0, 27.0][..])
    );
    assert_eq!(reading.table.codes(2), [[0; 20].as_slice(), &[1; 7], &[2; 13]].concat());
}

#[test]
fn a_continuous_table_is_standardised_with_skewed_columns_and_twins_named() {
    let row = |row: u32| {
        let (even, skewed) = (f64::from(row * 37 % 601) / 7.0, (f64::from(row) / 60.0).exp());
        format!(
            "{even},{skewed},{},{}\n",
            3.0 - 2.0 * even,
            if row == 500 { -999.0 } else { f64::from(row % 300) + 0.5 }
        )
    };
    let options = ReadOptions { transform: Transform::Auto, gaps: Some(vec!["-999".into()]), ..Default::default() };
    let reading = read_with(format!("a,b,c,d\n{}", (0..600).map(row).collect::<String>()), &options).unwrap();
    let found: Vec<_> =
        reading.account.columns.iter().map(|column| (column.kind, column.transformed, column.missing)).collect();
    assert_eq!(
        found,
        [
            (Kind::Continuous, false, 0),
            (Kind::Continuous, true, 0),
            (Kind::Duplicate, false, 0),
            (Kind::Continuous, false, 1)
        ]
    );
    let values = reading.table.values().reals(1);
    assert!(
        values.iter().sum::<f64>().abs() < 1e-9
            && (values.iter().map(|value| value * value).sum::<f64>() - 599.0).abs() < 1e-9
    );
}

#[test]
fn interventions_name_one_or_several_variables_in_a_row() {
    let options = ReadOptions { interventions: Some("c".into()), ..Default::default() };
    let targets = |last: &'static str| {
        with_column("c", move |row| ["a", "B; a", last].get(row).copied().unwrap_or_default().into())
    };
    let table = read_with(targets("none"), &options).unwrap().table;
    assert_eq!((table.variables(), table.set_by_hand(0), table.set_by_hand(1)), (2, &[0, 1][..], &[1][..]));
    let message = read_with(targets("bb"), &options).err().unwrap().to_string();
    assert!(message.contains("line 4") && message.contains("Did you mean \"b\"?"), "{message}");
}
