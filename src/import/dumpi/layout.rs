//! The fields of the calls that a replay does not need. Records state no length, so stepping over
//! one takes its layout.

use nom::Parser;
use nom::bytes::complete::take;

use super::fields::{Mask, Parsed, handles, ints, text};

#[derive(Debug, Clone, Copy)]
pub(super) enum Field {
    Byte,
    Handle,
    Int,
    Long,
    Text,
    Handles,
    Ints,
    Statuses,
}

/// Steps over `fields`.
pub(super) fn skip<'a>(fields: &[Field], mask: Mask, mut input: &'a [u8]) -> Parsed<'a, ()> {
    for field in fields {
        input = match field {
            Field::Byte => take(1u8).parse(input)?.0,
            Field::Handle => take(2u8).parse(input)?.0,
            Field::Int => take(4u8).parse(input)?.0,
            Field::Long => take(8u8).parse(input)?.0,
            Field::Text => text(input)?.0,
            Field::Handles => handles(input)?.0,
            Field::Ints => ints(input)?.0,
            Field::Statuses => mask.statuses(input)?.0,
        };
    }
    Ok((input, ()))
}

/// The fields of the call with this id, if it is one that neither communicates nor makes anything
/// that a later message depends on.
pub(super) fn of_local_call(id: u16) -> Option<&'static [Field]> {
    use Field::*;
    Some(match id {
        2 | 48 | 175 => &[Statuses, Handle, Int],
        6 | 7 | 41 | 126 | 157 | 169 | 170 | 172 | 202 | 204 => &[Int],
        25 | 174 => &[Statuses, Int],
        42..=45 | 68 | 69 | 81 | 88 | 89 | 95 | 97 | 104 | 127 | 160 | 168 | 187 | 210 | 280 => {
            &[Handle, Int]
        }
        46 | 47 | 93 | 94 | 116 | 119 | 132 | 133 | 161 | 163 | 176 | 179 | 188 | 190 | 196
        | 199 | 205 | 208 | 227 => &[Handle],
        49 => &[Int, Handle, Int, Int, Int, Handle],
        50 => &[Int, Int, Int, Int, Handle, Handle],
        51 => &[Int, Handle, Handle, Int],
        63 => &[Int, Byte],
        64 | 173 => &[Byte],
        70 => &[Handle, Int, Ints, Handle, Ints],
        71 | 83 => &[Handle, Handle, Byte],
        90 | 117 | 118 | 162 | 166 | 177 | 184 | 189 | 193 | 197 | 198 | 200 | 201 | 207 | 228
        | 229 | 236 | 238 | 239 => &[Handle, Handle],
        96 | 102 | 108 | 224 | 225 => &[Handle, Int, Int],
        98 | 237 => &[Handle, Byte],
        100 => &[Int, Int, Ints, Ints],
        103 => &[Int, Int, Handle, Int, Int, Ints, Ints],
        105 => &[Int, Handle, Int, Ints, Ints, Ints],
        106 => &[Int, Handle, Ints, Int],
        107 | 109 => &[Int, Handle, Int, Int, Ints],
        110 => &[Handle, Int, Int, Int, Int],
        112 => &[Handle, Int, Ints, Ints, Int],
        113 => &[Int, Handle, Int, Ints, Ints, Int],
        114 => &[Text, Int],
        115 | 121 | 158 => &[Int, Int],
        120 => &[Int, Text, Int],
        122 | 123 | 203 => &[],
        129 | 278 => &[Text],
        137 | 139 | 140 => &[Text, Handle, Text],
        138 | 167 | 185 | 194 | 206 => &[Handle, Text],
        159 => &[Int, Text],
        164 | 180 | 191 | 277 => &[Handle, Handle, Int],
        165 | 183 | 192 => &[Handle, Text, Int],
        181 => &[Int, Int, Int, Handle, Int, Int, Int, Ints, Ints, Handles],
        182 => &[Handle, Int, Int, Int, Byte],
        186 => &[Byte, Int, Handle],
        195 => &[Int, Handle],
        209 => &[Handle, Text, Int, Text, Int],
        211 => &[Handle, Int, Text],
        212 => &[Handle, Text, Int, Int],
        213 => &[Handle, Text, Text],
        214 => &[Text, Int, Handle, Int, Int, Int],
        215 => &[Text, Int, Handle, Int],
        226 => &[Text, Int, Int, Int, Int, Handle],
        232 => &[Text, Handle],
        235 | 255 | 264 => &[Handle, Long],
        241 => &[Handle, Long, Handle, Handle, Text],
        254 | 263 => &[Handle, Long, Byte],
        256 => &[Handle, Long, Long],
        282 => &[Int, Int, Statuses],
        283 => &[Int, Statuses],
        284 | 287 => &[Int, Ints, Int, Statuses],
        285 => &[Int, Ints, Statuses],
        286 => &[Int, Ints, Int, Int, Statuses],
        288 | 289 => &[Int, Ints, Int, Ints, Statuses],
        _ => return None,
    })
}
