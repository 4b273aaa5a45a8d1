# Writes panel.csv and reference.json in the working directory: Rscript reference.R
# Last run with R 4.2.2, lme4 1.1-31, nlme 3.1-162 and jsonlite 1.8.4.
set.seed(1)
d <- expand.grid(year = 2001:2010, firm = letters[1:9])
ar <- c(replicate(9, arima.sim(list(ar = 0.6), 10)))
d <- transform(d, x = round(rnorm(90), 2), z = round(rnorm(90), 2), w = round(runif(90, 0.3, 3), 1))
d$y <- round(12 + d$x + 0.3 * d$z + rnorm(9)[d$firm] + ar, 2)
d <- d[runif(90) < 0.8, ]  # unequal sizes, and gaps
write.csv(d, "panel.csv", row.names = FALSE, quote = FALSE)

describe <- function(fit, correlation, standard_errors, jacobian) {
  list(aic = AIC(fit) + jacobian, bic = BIC(fit) + jacobian, correlation = correlation,
       coefficients = unname(coef(summary(fit))[, 1]), standard_errors = unname(standard_errors))
}
fit_models <- function(formula, weights, jacobian = 0) {
  d$v <- weights
  mixed <- lme4::lmer(update(formula, ~ . + (1 | firm)), d, REML = FALSE, weights = v,
                      control = lme4::lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10)))
  tau <- unname(lme4::getME(mixed, "theta"))^2 * mean(weights)
  # lmer estimates the variance in the standard errors as RSS / n, and gls as RSS / (n - p).
  correction <- sqrt(nrow(d) / (nrow(d) - length(lme4::fixef(mixed))))
  # corCAR1 is corAR1 for a positive correlation. With gaps, the optimiser of corAR1 stops with an error here.
  serial <- nlme::gls(formula, d, nlme::corCAR1(0.5, form = ~ year | firm), nlme::varFixed(~ I(1 / v)), method = "ML",
                      control = nlme::glsControl(msTol = 1e-14))
  rho <- unname(coef(serial$modelStruct$corStruct, unconstrained = FALSE))
  list(random_intercept = describe(mixed, tau / (1 + tau), coef(summary(mixed))[, 2] * correction, jacobian),
       ar1 = describe(serial, rho, coef(summary(serial))[, 2], jacobian))
}
# gls ignores offset(), so the offset is subtracted from the response.
formulas <- list("y ~ x" = y ~ x, "y ~ x + z" = y ~ x + z, "y ~ x + offset(z)" = I(y - z) ~ x, "y ~ 0 + x + w" = y ~ 0 + x + w)
fit_all <- function(weights) {
  c(lapply(formulas, fit_models, weights), list("log(y) ~ x" = fit_models(log(y) ~ x, weights, 2 * sum(log(d$y)))))
}
values <- list(unweighted = fit_all(rep(1, nrow(d))), weighted = fit_all(d$w))
writeLines(jsonlite::toJSON(values, digits = 10, auto_unbox = TRUE, pretty = TRUE), "reference.json")
