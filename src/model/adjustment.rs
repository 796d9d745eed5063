//! What a series of what-ifs makes of one figure.

/// A figure may be replaced, and is then scaled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Adjustment {
    /// What replaces the figure, in its base unit.
    pub value: Option<f64>,
    /// What multiplies it after that.
    pub factor: f64,
}

impl Default for Adjustment {
    fn default() -> Self {
        Self::by(1.0)
    }
}

impl Adjustment {
    /// Replaces the figure.
    pub fn to(value: f64) -> Self {
        Self { value: Some(value), factor: 1.0 }
    }

    /// Scales the figure.
    pub fn by(factor: f64) -> Self {
        Self { value: None, factor }
    }

    /// The text after the sign, if `text` is a factor such as `x2`.
    pub fn factor_in(text: &str) -> Option<&str> {
        text.trim().strip_prefix(['x', 'X', '×'])
    }

    /// This adjustment, followed by `next`.
    pub fn then(self, next: Self) -> Self {
        match next.value {
            Some(_) => next,
            None => Self { factor: self.factor * next.factor, ..self },
        }
    }

    /// What becomes of `figure`.
    pub fn of(self, figure: f64) -> f64 {
        self.value.unwrap_or(figure) * self.factor
    }
}
