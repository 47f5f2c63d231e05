//! The rows of a price file: a spreadsheet, or any output format of `aws ec2 describe-spot-price-history`.

use std::cell::LazyCell;
use std::rc::Rc;

use churnlab_documents::Result;
use churnlab_documents::tree::{At, Content, Node, Source, parse};
use csv::StringRecord;
use serde::de::IgnoredAny;

use crate::cells::{self, Commas, Sheet};

const HISTORY: &str = "SpotPriceHistory";
/// Starts each line of `--output text`.
const TEXT_MARK: &str = "SPOTPRICEHISTORY";
const SOURCES: &str = "give a CSV file with the columns name, zone and price, or the output of `aws ec2 describe-spot-price-history`";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Zone,
    ZoneId,
    Flavor,
    Product,
    SpotPrice,
    Time,
    CapacityType,
    Region,
    Currency,
    OnDemandPrice,
}

impl Field {
    /// The first six are the AWS CLI's, in the order of its text output.
    const ALL: [Self; 10] = [
        Self::Zone,
        Self::ZoneId,
        Self::Flavor,
        Self::Product,
        Self::SpotPrice,
        Self::Time,
        Self::CapacityType,
        Self::Region,
        Self::Currency,
        Self::OnDemandPrice,
    ];

    /// The best first.
    fn headings(self) -> &'static [&'static str] {
        match self {
            Self::Zone => &["AvailabilityZone", "zone", "zoneName", "az"],
            Self::ZoneId => &["AvailabilityZoneId", "zoneId"],
            Self::Flavor => &["InstanceType", "flavor", "name", "type", "instance"],
            Self::Product => {
                &["ProductDescription", "product", "os", "operatingSystem", "platform"]
            }
            Self::SpotPrice => &["SpotPrice", "spot", "price"],
            Self::Time => &["Timestamp", "time", "date"],
            Self::CapacityType => &["capacityType"],
            Self::Region => &["region", "regionCode"],
            Self::Currency => &["currency"],
            Self::OnDemandPrice => &["OnDemandPrice", "onDemand", "price", "pricePerUnit"],
        }
    }

    /// Case, spaces and a unit in brackets do not count: `Spot price (USD)` is `SpotPrice`.
    fn position<'a>(self, headings: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
        let is = |given: &str, known: &str| {
            let letters =
                given.bytes().take_while(|it| *it != b'(').filter(u8::is_ascii_alphabetic);
            letters
                .map(|it| it.to_ascii_lowercase())
                .eq(known.bytes().map(|it| it.to_ascii_lowercase()))
        };
        self.headings().iter().find_map(|known| headings.clone().position(|given| is(given, known)))
    }
}

pub(super) struct Record {
    at: At,
    fields: Vec<(Field, Node)>,
}

impl Record {
    pub(super) fn get(&self, field: Field) -> Option<&Node> {
        self.fields.iter().find(|(own, _)| *own == field).map(|(_, value)| value)
    }

    pub(super) fn need(&self, field: Field) -> Result<&Node> {
        self.get(field)
            .ok_or_else(|| self.at.error(format!("`{}` is missing", field.headings()[0])))
    }
}

type Visit<'a> = &'a mut dyn FnMut(Record) -> Result<()>;

/// Shows each record as it is read. Returns the headings of a table that mean nothing to the lab.
pub(super) fn read(source: &Rc<Source>, price: Field, visit: Visit<'_>) -> Result<Vec<String>> {
    if source.text.lines().any(|line| line.starts_with(TEXT_MARK)) {
        return from_text(source, visit).map(|()| Vec::new());
    }
    let is_header = |row: &StringRecord| {
        [Field::Flavor, price].iter().all(|field| field.position(row.iter()).is_some())
    };
    let mut lines = source.text.lines().map(str::trim);
    let is_tree = lines
        .find(|it| !it.is_empty() && !it.starts_with('#'))
        .is_some_and(|it| it.starts_with(['{', '[']));
    if !is_tree && let Some(sheet) = cells::split(source, is_header)? {
        let is_known =
            |heading| Field::ALL.iter().any(|it| it.position([heading].into_iter()).is_some());
        let unread = sheet.header.iter().filter(|it| !it.is_empty() && !is_known(*it));
        let unread = unread.map(str::to_owned).collect();
        return from_table(source, sheet, price, visit).map(|()| unread);
    }
    if !is_tree && !source.text.contains(&format!("{HISTORY}:")) {
        let error = At::new(source, 1, 0, "").error("no row has the headings `name` and `price`");
        return Err(error.help(SOURCES));
    }
    parse(&as_one_list(source))?.iter().try_for_each(|document| gather(document, visit))?;
    Ok(Vec::new())
}

/// JSON answers that `>>` has put one after another, with every line where it was.
fn as_one_list(source: &Rc<Source>) -> Rc<Source> {
    let mut answers = serde_json::Deserializer::from_str(&source.text).into_iter::<IgnoredAny>();
    let mut ends = vec![0];
    while let Some(answer) = answers.next() {
        match answer {
            Ok(_) => ends.push(answers.byte_offset()),
            Err(_) => return source.clone(),
        }
    }
    let parts = Vec::from_iter(ends.windows(2).map(|pair| &source.text[pair[0]..pair[1]]));
    Rc::new(Source { name: source.name.clone(), text: format!("[{}]", parts.join(",")) })
}

/// The whole answer, a list of its pages, or the records that `--query` took from it.
fn gather(node: &Node, visit: Visit<'_>) -> Result<()> {
    if let Some(history) = node.get(HISTORY) {
        return gather(history, visit);
    }
    if let Content::List(items) = &node.content {
        return items.iter().try_for_each(|item| gather(item, visit));
    }
    if !node.is_map() {
        return Err(node.expected("a record with `InstanceType` and `SpotPrice`"));
    }
    let entries = node.entries()?.as_slice();
    let value = |field: Field| {
        let index = field.position(entries.iter().map(|entry| entry.key.as_str()))?;
        Some((field, entries[index].value.clone())).filter(|(_, value)| !value.is_null())
    };
    visit(Record {
        at: node.at.clone(),
        fields: Field::ALL.into_iter().filter_map(value).collect(),
    })
}

fn from_text(source: &Rc<Source>, visit: Visit<'_>) -> Result<()> {
    for (line, number) in source.text.lines().zip(1..) {
        let Some(rest) = line.strip_prefix(TEXT_MARK) else { continue };
        let (at, cells) = (At::new(source, number, 0, ""), Vec::from_iter(rest.trim().split('\t')));
        let mut fields = Field::ALL[..6].to_vec();
        // Older releases of the CLI give no id.
        fields.retain(|field| *field != Field::ZoneId || cells.len() == 6);
        if cells.len() != fields.len() {
            return Err(at.error(
                "expected a zone, a type, a product, a price and a time, with tabs between them",
            ));
        }
        let values = cells.iter().map(|cell| Node::text_at(&at, cell.trim()));
        visit(Record { fields: fields.into_iter().zip(values).collect(), at })?;
    }
    Ok(())
}

fn from_table(
    source: &Rc<Source>,
    Sheet { header, rows, .. }: Sheet<impl Iterator<Item = StringRecord>>,
    price: Field,
    visit: Visit<'_>,
) -> Result<()> {
    let columns = Field::ALL.map(|field| Some((field, field.position(header.iter())?)));
    let price_column = price.position(header.iter()).unwrap_or_default();
    // `--output table` draws rules.
    let is_data = |row: &StringRecord| {
        !row.as_slice().chars().all(|it| "+-".contains(it)) && !row[0].starts_with('#')
    };
    // Only a doubtful mark is worth a second pass over the file.
    let commas = LazyCell::new(|| {
        let again = cells::split(source, |row| *row == header).ok().flatten();
        let rows = again.into_iter().flat_map(|sheet| sheet.rows).filter(is_data);
        let of_row = |row: StringRecord| Commas::of(row.get(price_column).into_iter());
        rows.map(of_row).max().unwrap_or(Commas::Absent)
    });
    for row in rows.filter(is_data) {
        let at = cells::place(source, &row, "");
        let is_unheaded = |(index, cell): &(usize, &str)| {
            !cell.is_empty() && header.get(*index).is_none_or(str::is_empty)
        };
        // An index that pandas writes has no heading either, but comes first.
        if let Some((_, cell)) = row.iter().enumerate().skip(1).find(is_unheaded) {
            return Err(cells::without_heading(&at, cell));
        }
        let mut fields = Vec::new();
        for (field, index) in columns.into_iter().flatten() {
            let Some(cell) = row.get(index).filter(|cell| !cell.is_empty()) else { continue };
            let at = cells::place(source, &row, &header[index]);
            let amount = cell.trim_matches(|it: char| "$€".contains(it) || it.is_whitespace());
            let is_clear = || cells::thousands(amount).is_none() || commas.settle(amount);
            let value = if field == price {
                cells::number(amount, is_clear(), &at)?
            } else {
                Node::text_at(&at, cell)
            };
            fields.push((field, value));
        }
        let code = named_currency(&header[price_column], row.get(price_column).unwrap_or_default());
        fields.extend(code.map(|code| (Field::Currency, Node::text_at(&at, code))));
        visit(Record { at, fields })?;
    }
    Ok(())
}

/// As in `Spot price (EUR)` or `€0.01`. A dollar sign may be any dollar.
fn named_currency<'a>(heading: &'a str, price: &str) -> Option<&'a str> {
    let mut words =
        heading.split_once('(').unwrap_or_default().1.split(|it: char| !it.is_alphabetic());
    let code = words.find(|it| it.len() == 3 && it.bytes().all(|it| it.is_ascii_uppercase()));
    code.or([heading, price].iter().any(|it| it.contains('€')).then_some("EUR"))
}
