//! Attributes and numbers.

use std::sync::Arc;

use super::Parser;
use crate::*;

/// The most entries in a dictionary, whose lookups are linear.
const MAX_ENTRIES: usize = 4096;

/// A number whose type is not known yet.
#[derive(Clone, Copy)]
pub(super) enum Literal {
    Bool(bool),
    Int(i128),
    /// An integer, or the bits of a float.
    Hex(u64),
    Float(f64),
}

impl Parser<'_> {
    pub fn attribute(&mut self) -> Result<Attribute> {
        Ok(match self.peek() {
            b'#' => self.alias_or_opaque(Attribute::Opaque)?,
            b'"' => Attribute::String(self.string()?.into()),
            b'@' => Attribute::Symbol(self.symbol()?),
            b'[' => Attribute::Array(self.nested(|p| p.list("[", "]", Self::attribute))?.into()),
            b'{' => Attribute::Dictionary(self.dictionary()?),
            b'-' | b'0'..=b'9' => Attribute::Number(self.typed_number()?),
            b'(' | b'!' => Attribute::Type(self.ty()?),
            _ => self.keyword_attribute()?,
        })
    }

    /// Adds `{name = value, ...}`, if that is next, to the op's attributes.
    pub fn attr_dict(&mut self) -> Result<()> {
        if self.at("{") && !self.at("{-#") {
            let known = std::mem::take(&mut self.op.attributes);
            self.op.attributes = self.extend_dictionary(known)?;
        }
        Ok(())
    }

    /// The same after the keyword `attributes`.
    pub fn attr_dict_with_keyword(&mut self) -> Result<()> {
        match self.eat("attributes") {
            true if self.at("{") => self.attr_dict(),
            true => Err(self.expected("`{`")),
            false => Ok(()),
        }
    }

    pub fn dictionary(&mut self) -> Result<Attributes> {
        self.extend_dictionary(Attributes::default())
    }

    fn extend_dictionary(&mut self, mut entries: Attributes) -> Result<Attributes> {
        let mut entry = |p: &mut Self| {
            let start = p.position;
            let name = if p.at("\"") { p.string()? } else { p.keyword()?.into() };
            if entries.get(&name).is_some() {
                return Err(p.error_from(start, format!("the attribute `{name}` is given twice")));
            }
            if entries.len() >= MAX_ENTRIES {
                return Err(p.error(format!("this is past the limit of {MAX_ENTRIES} attributes")));
            }
            entries.set(name, if p.eat("=") { p.attribute()? } else { Attribute::Unit });
            Ok(())
        };
        self.nested(|p| p.list("{", "}", &mut entry))?;
        Ok(entries)
    }

    fn keyword_attribute(&mut self) -> Result<Attribute> {
        let word = self.peek_word();
        let body: fn(&mut Self) -> Result<Attribute> = match word {
            "affine_map" => |p| p.affine_map_body().map(Attribute::Map),
            "affine_set" => |p| p.affine_set_body().map(Attribute::Set),
            "strided" => Self::strided_body,
            "array" => Self::array_body,
            "dense" | "dense_resource" => return self.dense(None).map(Attribute::Dense),
            "true" | "false" => return self.number(Scalar::I1).map(Attribute::Number),
            "unit" => return self.keyword().map(|_| Attribute::Unit),
            "sparse" => return Err(self.error("sparse constants are not supported")),
            "" => return Err(self.expected("an attribute")),
            _ => return self.ty().map(Attribute::Type),
        };
        self.advance(word.len());
        self.expect("<")?;
        let attribute = self.nested(body)?;
        self.expect(">")?;
        Ok(attribute)
    }

    fn strided_body(&mut self) -> Result<Attribute> {
        let entry = |p: &mut Self| if p.eat("?") { Ok(DYNAMIC) } else { p.integer() };
        let mut strided = Strided { offset: 0, strides: self.list("[", "]", entry)?.into() };
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            strided.offset = entry(self)?;
        }
        Ok(Attribute::Strided(Arc::new(strided)))
    }

    fn array_body(&mut self) -> Result<Attribute> {
        let ty = self.number_type()?;
        let numbers = if self.eat(":") { self.separated(|p| p.number(ty))? } else { Vec::new() };
        Ok(Attribute::DenseArray(ty, numbers.into()))
    }

    fn number_type(&mut self) -> Result<Scalar> {
        let start = self.position;
        let ty = self.ty()?;
        let message = || format!("expected an integer, index or float type, found `{ty}`");
        ty.as_scalar().ok_or_else(|| self.error_from(start, message()))
    }

    /// `1 : i32`. Without a type it is an `i64` or an `f64`.
    fn typed_number(&mut self) -> Result<Number> {
        let start = self.position;
        let literal = self.literal()?;
        let ty = match literal {
            _ if self.eat(":") => self.number_type()?,
            Literal::Float(_) => Scalar::F64,
            _ => Scalar::I64,
        };
        literal.of_type(ty).map_err(|message| self.error_from(start, message))
    }

    /// A number of a type that is known already.
    pub fn number(&mut self, ty: Scalar) -> Result<Number> {
        let start = self.position;
        self.literal()?.of_type(ty).map_err(|message| self.error_from(start, message))
    }

    pub(super) fn literal(&mut self) -> Result<Literal> {
        let negative = self.eat("-");
        let digits = self.run(0, |byte| byte.is_ascii_digit());
        match self.rest().get(digits) {
            _ if digits == 0 && !negative && self.eat("true") => Ok(Literal::Bool(true)),
            _ if digits == 0 && !negative && self.eat("false") => Ok(Literal::Bool(false)),
            _ if digits == 0 => Err(self.expected("a number")),
            Some(b'.') => self.float(digits).map(|x| Literal::Float(if negative { -x } else { x })),
            Some(b'x') if !negative => self.magnitude().map(Literal::Hex),
            _ => Ok(Literal::Int(i128::from(self.magnitude()?) * if negative { -1 } else { 1 })),
        }
    }

    fn float(&mut self, point: usize) -> Result<f64> {
        let digits_from = |from| self.run(from, |byte| byte.is_ascii_digit());
        let fraction_end = digits_from(point + 1);
        let end = match self.rest()[fraction_end..] {
            [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                digits_from(fraction_end + 2)
            }
            _ => fraction_end,
        };
        let start = self.position;
        self.take(end).parse().map_err(|_| self.error_from(start, "this is not a valid float"))
    }
}

impl Literal {
    pub(super) fn of_type(self, ty: Scalar) -> Result<Number, String> {
        let limit = 1_i128 << ty.bits();
        let range = match ty {
            Scalar::Int(_, Signedness::Signed) | Scalar::Index => -limit / 2..limit / 2,
            Scalar::Int(_, Signedness::Signless) => -limit / 2..limit,
            _ => 0..limit,
        };
        let integer = match self {
            Self::Float(value) if ty.is_float() => return Ok(Number::float(ty, value)),
            Self::Bool(value) if ty.bits() == 1 => return Ok(Number::from_bits(ty, value.into())),
            Self::Float(_) => return Err(format!("expected an integer for `{ty}`, found a float")),
            Self::Bool(value) => return Err(format!("expected an `{ty}`, found `{value}`")),
            Self::Int(value) if ty.is_float() => {
                return Err(format!(
                    "expected a float for `{ty}`, found an integer: write {value}.0"
                ));
            }
            Self::Int(value) => value,
            Self::Hex(bits) => bits.into(),
        };
        if !range.contains(&integer) {
            return Err(format!("{integer} does not fit in `{ty}`"));
        }
        Ok(Number::from_bits(ty, integer as u64))
    }
}
