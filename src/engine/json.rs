//! `->` and `->>`, which take a value from JSON text.

use std::borrow::Cow;

use datafusion::error::Result;
use datafusion::prelude::{DataFrame, SessionContext, ident};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};
use datafusion_functions_json::JSON_UNION_DATA_TYPE;
use datafusion_functions_json::udfs::json_union_to_text_udf;

/// Of the keywords before a bracket, those that name a function which can give JSON text.
const FUNCTIONS: [Keyword; 11] = {
    use Keyword::*;
    [CAST, TRY_CAST, COALESCE, NULLIF, MIN, MAX, FIRST_VALUE, LAST_VALUE, LOWER, UPPER, REPLACE]
};

pub fn allow_arrows(session: &mut SessionContext) {
    datafusion_functions_json::register_all(session).expect("a session takes functions");
}

/// The parser reads `labels->>'a' = 'x'` as `labels->>('a' = 'x')`, so each arrow and its operands get brackets.
pub fn bracket_arrows(sql: &str) -> Cow<'_, str> {
    let tokens = sql.contains("->").then(|| Tokenizer::new(&GenericDialect, sql).tokenize_with_location().ok());
    let Some(mut tokens) = tokens.flatten() else { return Cow::Borrowed(sql) };
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let (mut brackets, mut chain) = (Vec::<(Location, char)>::new(), Vec::<(usize, usize)>::new());
    for at in (0..tokens.len()).filter(|&at| matches!(tokens[at].token, Token::Arrow | Token::LongArrow)) {
        let Some((start, end)) = operand_start(&tokens[..at]).zip(operand_length(&tokens[at + 1..])) else { continue };
        // In `extra->'a'->>'b'` the second arrow's operand is all of the first.
        let start = chain.iter().rfind(|(_, end)| end + 1 == at).map_or(start, |(start, _)| *start);
        chain.push((start, at + end));
        brackets.extend([(tokens[start].span.start, '('), (tokens[at + end].span.end, ')')]);
    }
    brackets.sort();
    let (mut bracketed, mut brackets, mut place) =
        (String::new(), brackets.into_iter().peekable(), Location::new(1, 1));
    for character in sql.chars().chain(['\n']) {
        bracketed.extend(std::iter::from_fn(|| brackets.next_if(|(at, _)| *at == place)).map(|(_, bracket)| bracket));
        bracketed.push(character);
        place = if character == '\n' {
            Location::new(place.line + 1, 1)
        } else {
            Location::new(place.line, place.column + 1)
        };
    }
    Cow::Owned(bracketed)
}

/// Where the name, the literal, the call or the bracket that ends `tokens` starts.
fn operand_start(tokens: &[TokenWithSpan]) -> Option<usize> {
    let mut start = tokens.len().checked_sub(group_length(tokens.iter().rev(), Token::RParen, Token::LParen)?)?;
    loop {
        start -= match (&tokens[..start], &tokens[start].token) {
            ([.., _, dot], _) if dot.token == Token::Period => 2,
            ([.., TokenWithSpan { token: Token::Word(name), .. }], Token::LParen)
                if name.keyword == Keyword::NoKeyword || FUNCTIONS.contains(&name.keyword) =>
            {
                1
            }
            _ => return Some(start),
        };
    }
}

/// How many tokens the same takes at the start of `tokens`.
fn operand_length(tokens: &[TokenWithSpan]) -> Option<usize> {
    let group = |from: usize| Some(from + group_length(tokens[from..].iter(), Token::LParen, Token::RParen)?);
    match (&tokens.first()?.token, tokens.get(1).map(|next| &next.token)) {
        (Token::Word(_), Some(Token::Period)) => Some(2 + operand_length(&tokens[2..])?),
        (Token::Word(_), Some(Token::LParen)) | (Token::Minus, _) => group(1),
        _ => group(0),
    }
}

/// One token, or a bracket with all that it holds.
fn group_length<'t>(mut tokens: impl Iterator<Item = &'t TokenWithSpan>, open: Token, close: Token) -> Option<usize> {
    let mut depth = 0;
    let last = tokens.position(|token| {
        depth += i32::from(token.token == open) - i32::from(token.token == close);
        depth <= 0
    });
    last.map(|last| last + 1)
}

/// What `->` gives has a type that no file can hold, so a column of it becomes JSON text.
pub fn with_json_as_text(frame: DataFrame) -> Result<DataFrame> {
    let fields = frame.schema().fields().clone();
    let mut unions = fields.iter().filter(|field| *field.data_type() == *JSON_UNION_DATA_TYPE);
    unions.try_fold(frame, |frame, field| {
        frame.with_column(field.name(), json_union_to_text_udf().call(vec![ident(field.name())]))
    })
}
