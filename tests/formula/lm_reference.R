# Writes lm_data.csv (invented data) and lm_reference.json (R's fits and predictions).
# Run in this folder, in a UTF-8 locale: Rscript lm_reference.R
library(splines)
set.seed(1)
n <- 66
uniform <- function(low, high) round(runif(n, low, high), 2)
d <- data.frame(
  x = uniform(1, 10), z = uniform(-3, 3), u = uniform(0.1, 2), n = sample(1:4, n, TRUE),
  g = sample(c("a", "b", "c"), n, TRUE), h = sample(c("no", "yes"), n, TRUE),
  k = sample(c("p", "q"), n, TRUE), m = replace(uniform(0, 5), c(4, 17, 30), NA),
  pop.15 = uniform(20, 40), Acid.Conc. = uniform(70, 90), yield = uniform(0, 1), C = uniform(0, 9),
  "体重" = uniform(40, 90), "body mass" = uniform(40, 90), "a<b" = uniform(0, 1), check.names = FALSE
)
d$y <- round(12 + d$x + d$z^2 + 2 * (d$g == "b") + rnorm(n), 2)
write.csv(d, "lm_data.csv", row.names = FALSE, quote = FALSE)

# Base R's lag() moves no values and its diff() shortens them, so lm() needs these instead.
lag <- function(x, k = 1) x[replace(seq_along(x) - k, seq_len(k), NA)]
diff <- function(x, lag = 1, differences = 1) {
  for (i in seq_len(differences)) x <- x - lag(x, lag)
  x
}

formulas <- c(
  "y ~ 1", "y ~ x", "y ~ x + z", "y ~ x + x", "y ~ 0 + x", "y ~ x - 1", "y ~ -1 + x + z",
  "y ~ x + 0 + 1", "y ~ x - 0", "y ~ +x", "y ~ x + z - x", "y ~ x - z", "y ~ x:z", "y ~ x * z",
  "y ~ z:x + x:z", "y ~ x * z * u", "y ~ x * z * u - x:z:u", "y ~ (x + z + u)^2",
  "y ~ (x + z + u + g)^3", "y ~ (x + z)**2", "y ~ (x + z):u", "y ~ (x + z) * (u + g)",
  "y ~ x:z + u + x", "y ~ x/z", "y ~ g/x", "y ~ g/x - 1", "y ~ g/h", "y ~ (g + h)/x", "y ~ g/h/k",
  "y ~ g + x %in% g", "y ~ g + h %in% g", "y ~ (1 + x) * z", "y ~ x + z - (z - x)",
  "y ~ .", "y ~ . - u - g", "log(y) ~ . - u + x:z", "y ~ g", "y ~ 0 + g", "y ~ 0 + g + h",
  "y ~ 0 + x + g", "y ~ g * h", "y ~ g:h", "y ~ 0 + g:h", "y ~ g + g:h", "y ~ h + g:h",
  "y ~ 0 + g * h", "y ~ x * g", "y ~ x:g", "y ~ x + x:g", "y ~ g + x:g", "y ~ 0 + x:g",
  "y ~ 0 + g + x:g", "y ~ x:g + x:h", "y ~ g * h * k", "y ~ g:h + g:k", "y ~ x * g * h",
  "y ~ (g + h + k)^2", "y ~ g + h + g:h:k", "y ~ x:z:g + x:z", "y ~ factor(n)", "y ~ factor(n) * x",
  "y ~ as.factor(n) + h", "y ~ relevel(factor(g), \"c\")", "y ~ relevel(factor(n), ref = \"4\")",
  "y ~ I(x^2)", "y ~ I(n^2)", "y ~ x + I(x^2) + I(x^3)", "y ~ I(x * z) + I(x/u)", "y ~ I(-z^2)",
  "y ~ I(2^-u)", "y ~ I(2^u^2)", "y ~ I(x - z - u)", "y ~ I(x/u/n)", "y ~ I(x - (z - u))",
  "y ~ I(n %% 2) + I(x %/% 3) + I(z %% 2)", "y ~ x + I(2 * x)", "y ~ I(1e-3 * x + .5)",
  "y ~ log(x)", "y ~ log2(x) + log10(u)", "y ~ log(x, 3) + log(u, base = 2)", "y ~ log1p(u)",
  "y ~ exp(u) + sqrt(x) + abs(z)", "y ~ log(x + 1):g", "y ~ sin(2 * pi * x/12) + cos(x)",
  "y ~ floor(x) + ceiling(z) + round(u, 1)", "y ~ x + pmax(x - 5, 0) + pmin(z, u)",
  "y ~ I(x > 5)", "y ~ I(x > 5) * z", "y ~ 0 + I(z <= 0)", "y ~ I(x > 3 & z < 1 | u >= 1.5)",
  "y ~ I(!(x > 5))", "y ~ I(g == \"a\")", "y ~ I(g != 'b'):x", "y ~ I(g %in% c(\"a\", \"c\"))",
  "y ~ I(n %in% 2:3)", "y ~ I((x > 5) * (x - 5))", "y ~ as.numeric(h == \"yes\")",
  "y ~ x + m", "y ~ x + is.na(m)", "y ~ ifelse(is.na(m), 0, m)", "y ~ I(m > 2 | x > 5)",
  "y ~ I(m > 2 & x > 5)", "y ~ ifelse(z > 0, log(z), 0)", "y ~ ifelse(x > 5, \"high\", \"low\")",
  "y ~ poly(x, 3)", "y ~ poly(x, degree = 2) * g", "y ~ poly(x, 2, raw = TRUE)", "y ~ poly(x, 1)",
  "y ~ poly(x, 2):poly(z, 2)", "y ~ poly(log(x), 6)", "y ~ bs(x)", "y ~ bs(x, df = 6)",
  "y ~ bs(x, knots = c(3, 6), degree = 2)", "y ~ bs(x, 4, degree = 1)",
  "y ~ 0 + bs(x, df = 5, intercept = TRUE)", "y ~ bs(z, knots = 0, Boundary.knots = c(-4, 4))",
  "y ~ ns(x)", "y ~ ns(x, 3)", "y ~ ns(x, df = 5) + z", "y ~ ns(z, knots = c(-1, 1))",
  "y ~ ns(x, 2) * h", "y ~ ns(x, 3, Boundary.knots = c(2, 8))",
  "y ~ 0 + ns(x, df = 4, intercept = TRUE)", "y ~ scale(x)", "y ~ scale(x) * scale(z)",
  "y ~ scale(x, scale = FALSE)", "y ~ scale(x, center = FALSE)", "y ~ scale(x, center = 5, scale = 2)",
  "y ~ x + offset(z)", "y ~ offset(log(x)) + offset(2 * z) + g", "y ~ offset(x)",
  "y ~ lag(x)", "y ~ x + lag(y)", "y ~ lag(y, 2) + lag(m)", "y ~ lag(g)", "y ~ diff(x)",
  "diff(y) ~ diff(x, 2) + lag(diff(y))", "diff(log(y)) ~ diff(x, differences = 2)",
  "log(y) ~ log(x)", "sqrt(y) ~ x", "I(1/y) ~ x", "1/y ~ x", "y^2 ~ x", "I(y/u) ~ x",
  "I(y - x) ~ x", "scale(y) ~ x", "I(y > 20) ~ x", "y ~ pop.15 + Acid.Conc.", "yield ~ C + n",
  "体重 ~ x + g", "y ~ 体重:x", "y ~ `body mass` + log(`body mass`)", "`a<b` ~ `body mass` * h"
)

fit <- function(text) {
  model <- suppressWarnings(lm(as.formula(text), d[1:60, ]))
  list(
    formula = text, n = nobs(model), rank = model$rank, rss = deviance(model),
    labels = I(names(coef(model))), coefficients = I(unname(coef(model))),
    predictions = I(unname(as.vector(suppressWarnings(predict(model, later)))))
  )
}
later <- d[61:66, ]
later$x[5:6] <- c(0.5, 11)  # outside the fitted range
lines <- sapply(formulas, function(text) {
  jsonlite::toJSON(fit(text), auto_unbox = TRUE, digits = I(12), na = "null")
})
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "lm_reference.json")
