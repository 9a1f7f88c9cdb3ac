//! Dimension numbers, whichever way the text spelt them.

use veclift_ir::*;

/// Adds an attribute, or each field of it if it holds dimension numbers.
pub fn add(attributes: &mut Attributes, key: &Name, value: &Attribute) -> Result<(), String> {
    let text = match value {
        Attribute::Opaque(text) if key.ends_with("dimension_numbers") => text,
        _ => {
            attributes.set(key.clone(), value.clone());
            return Ok(());
        }
    };
    let fields = text.split_once('<').and_then(|(_, rest)| fields(rest.strip_suffix('>')?.trim()));
    let fields = fields.ok_or_else(|| format!("`{key}` is malformed"))?;
    fields.iter().for_each(|(key, value)| attributes.set(key.clone(), value.clone()));
    Ok(())
}

fn fields(text: &str) -> Option<Attributes> {
    if text.starts_with('[') {
        return convolution_layouts(text);
    }
    match parse_attribute(&format!("{{{}}}", text.trim_start_matches("raw"))) {
        Ok(Attribute::Dictionary(fields)) => Some(fields),
        _ => None,
    }
}

/// `[b, 0, f]x[0, i, o]->[b, 0, f]`, as the fields that the specification names.
fn convolution_layouts(text: &str) -> Option<Attributes> {
    let (input, rest) = text.split_once('x')?;
    let (kernel, output) = rest.split_once("->")?;
    let image = [("b", "batch"), ("f", "feature")];
    let filter = [("i", "input_feature"), ("o", "output_feature")];
    let mut fields = Attributes::default();
    for (array, layout, roles) in
        [("input", input, image), ("kernel", kernel, filter), ("output", output, image)]
    {
        let labels = layout.trim().strip_prefix('[')?.strip_suffix(']')?.split(',');
        let labels: Vec<_> = labels.map(str::trim).take(limits::MAX_RANK + 1).collect();
        let position = |label: &str| {
            labels.iter().position(|&other| other == label).map(|at| Attribute::int(at as i64))
        };
        for (label, role) in roles {
            fields.set(format!("{array}_{role}_dimension"), position(label)?);
        }
        let spatial = (0..labels.len() - 2).map(|dim| position(&dim.to_string()));
        let spatial = Attribute::Array(spatial.collect::<Option<_>>()?);
        fields.set(format!("{array}_spatial_dimensions"), spatial);
    }
    Some(fields)
}
