# Generates the reference values in this directory from the published definitions, without nnsel.
# Usage: Rscript generate.R OUTPUT_DIRECTORY [--quick]
# --quick needs only lmtest, sandwich and jsonlite. It omits the BayesFactor check, us_crime_subsets.json,
# the values that enumerate radiata_pine's 111,930 training samples, and nist.json if gretl-data is not installed.

suppressPackageStartupMessages(library(lmtest))

arguments <- commandArgs(trailingOnly = TRUE)
output_directory <- setdiff(arguments, "--quick")
is_quick <- "--quick" %in% arguments
if (length(output_directory) != 1) stop("usage: Rscript generate.R OUTPUT_DIRECTORY [--quick]")
script_path <- gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE)
EXAMPLES_DIRECTORY <- file.path(dirname(script_path), "..", "..", "resources", "examples")
NIST_DIRECTORY <- "/usr/share/gretl/data/nist"
JZS_SCALE <- sqrt(2) / 4

write_reference <- function(name, value) {
  text <- jsonlite::toJSON(value, auto_unbox = TRUE, digits = NA, pretty = TRUE)
  writeLines(text, file.path(output_directory, paste0(name, ".json")))
}
read_example <- function(file_name) read.csv(file.path(EXAMPLES_DIRECTORY, file_name), stringsAsFactors = TRUE)
compute_log_det <- function(matrix) as.numeric(determinant(matrix)$modulus)
compute_log_gram_det <- function(x) 2 * sum(log(abs(diag(qr(x)$qr))))
compute_rss <- function(x, y) sum(.lm.fit(x, y)$residuals^2)
compute_log_mean_exp <- function(values) max(values) + log(mean(exp(values - max(values))))

# Converts a list of records with the same names into a named list of vectors.
transpose_records <- function(records) as.list(as.data.frame(do.call(rbind, lapply(records, unlist))))

# Fits every formula to the rows that are complete for all of them. diff() and lag() keep the row count, as in nnsel.
fit_models <- function(file_name, formulas) {
  functions <- list2env(list(diff = function(x) c(NA, base::diff(x)), lag = function(x) c(NA, head(x, -1))))
  formulas <- lapply(formulas, as.formula, env = functions)
  data <- read_example(file_name)
  frames <- lapply(formulas, model.frame, data, na.action = na.pass)
  is_complete <- Reduce(`&`, lapply(frames, complete.cases))
  lapply(formulas, function(formula) do.call(lm, list(formula, data, subset = is_complete, x = TRUE, y = TRUE)))
}

has_log_response <- function(fit) startsWith(deparse(formula(fit)[[2]]), "log(")
has_common_scale <- function(fits) length(unique(sapply(fits, has_log_response))) == 1

# Returns z = g(y) / G, where G is the geometric mean of g'(y), so that the Jacobian is 1.
get_scaled_response <- function(fit) if (has_log_response(fit)) fit$y * exp(mean(fit$y)) else fit$y

# Returns linearly independent columns that span all of `fits`.
build_encompassing_matrix <- function(fits) {
  x <- do.call(cbind, lapply(fits, `[[`, "x"))
  decomposition <- qr(x)
  x[, decomposition$pivot[seq_len(decomposition$rank)]]
}

# Criteria ----

# Evaluates the multivariate t density with an explicit n by n scale matrix.
compute_multivariate_t_log_density <- function(y, mean, scale, df) {
  n <- length(y)
  distance <- sum((y - mean) * solve(scale, y - mean))
  lgamma((df + n) / 2) - lgamma(df / 2) - n / 2 * log(df * pi) - compute_log_det(scale) / 2 -
    (df + n) / 2 * log1p(distance / df)
}

compute_hat_matrix <- function(x) tcrossprod(qr.Q(qr(x)))

# Refits without each row, and sums the squared errors and the log predictive densities.
compute_leave_one_out_sums <- function(x, y) {
  n <- nrow(x)
  rowSums(sapply(seq_len(n), function(row) {
    fit <- lm.fit(x[-row, ], y[-row])
    error <- y[[row]] - sum(x[row, ] * fit$coefficients)
    rss <- sum(fit$residuals^2)
    scale <- sqrt(rss / fit$df.residual * (1 + sum(backsolve(qr.R(fit$qr), x[row, ], transpose = TRUE)^2)))
    c(press = error^2, log_psrql = dnorm(error, sd = sqrt(rss / (n - 1)), log = TRUE),
      log_psrqb = dt(error / scale, fit$df.residual, log = TRUE) - log(scale))
  }))
}

compute_criteria <- function(model, fits) {
  x <- model$x
  y <- get_scaled_response(model)
  fit <- lm(y ~ x[, -1])
  n <- nrow(x)
  p <- ncol(x)
  k <- p + 1
  rss <- deviance(fit)
  deviance <- -2 * as.numeric(logLik(fit))
  leave_one_out <- compute_leave_one_out_sums(x, y)
  predictive_scale <- sigma(fit)^2 * (diag(n) + compute_hat_matrix(x))
  criteria <- list(
    deviance = deviance, aic = AIC(fit), aicc = AIC(fit) + 2 * k * (k + 1) / (n - k - 1), bic = BIC(fit),
    shibata = deviance + n * log(1 + 2 * k / n), hannan_quinn = deviance + 2 * 1.01 * k * log(log(n)),
    log_pdre = compute_multivariate_t_log_density(y, fitted(fit), predictive_scale, n - p),
    log_psrql = leave_one_out[["log_psrql"]], log_psrqb = leave_one_out[["log_psrqb"]]
  )
  if (!has_common_scale(fits)) return(criteria)
  encompassing_mse <- sigma(lm(y ~ 0 + build_encompassing_matrix(fits)))^2
  c(criteria, list(
    r2 = summary(fit)$r.squared, adj_r2 = summary(fit)$adj.r.squared, rss = rss, mse = sigma(fit)^2,
    cp = extractAIC(fit, scale = encompassing_mse)[2], press = leave_one_out[["press"]],
    l_measure = rss + sum(diag(predictive_scale)) * (n - p) / (n - p - 2)
  ))
}

# Pair tests: each function takes the null and the alternative fit, and returns c(statistic, p) ----

add_normal_p_value <- function(z) c(z, 2 * pnorm(-abs(z)))
get_last_two_columns <- function(table, row) unname(tail(unlist(table[row, ]), 2))
compute_hc3_covariance <- function(fit) sandwich::vcovHC(fit, "HC3")
compute_newey_west_covariance <- function(fit) {
  sandwich::NeweyWest(fit, lag = floor(4 * (nobs(fit) / 100)^(2 / 9)), prewhite = FALSE)
}

# Calls one of lmtest's functions for non-nested models, whose first row has `null` as the null.
run_lmtest <- function(test, null, alternative, ...) {
  data <- null$call$data[null$call$subset, ]
  get_last_two_columns(test(formula(null), formula(alternative), data = data, ...), 1)
}

run_nested_f_test <- function(null, alternative, ...) get_last_two_columns(waldtest(null, alternative, ...), 2)

run_atkinson_test <- function(null, alternative) {
  u <- qr.resid(alternative$qr, fitted(null))
  add_normal_p_value(sum(resid(null) * u) / sqrt(mean(resid(null)^2) * sum(qr.resid(null$qr, u)^2)))
}

run_ja_test <- function(null, alternative) {
  added_column <- qr.fitted(alternative$qr, fitted(null))
  get_last_two_columns(coef(summary(lm(null$y ~ 0 + null$x + added_column))), "added_column")
}

run_vuong_test <- function(null, alternative) {
  compute_log_densities <- function(fit) dnorm(resid(fit), sd = sqrt(mean(resid(fit)^2)), log = TRUE)
  differences <- compute_log_densities(null) - compute_log_densities(alternative)
  add_normal_p_value(sum(differences) / sqrt(sum((differences - mean(differences))^2)))
}

run_hotelling_test <- function(null, alternative) {
  is_shared <- function(fit, other) colnames(fit$x) %in% colnames(other$x)
  shared <- null$x[, is_shared(null, alternative), drop = FALSE]
  columns <- cbind(null$y, null$x[, !is_shared(null, alternative)], alternative$x[, !is_shared(alternative, null)])
  r <- cor(qr.resid(qr(shared), columns))
  r <- r * tcrossprod(sign(r[1, ]))
  df <- nobs(null) - ncol(shared) - 2
  t <- (r[1, 2] - r[1, 3]) * sqrt(df * (1 + r[2, 3]) / (2 * det(r)))
  c(t, 2 * pt(-abs(t), df))
}

# The J test on the null's scale, with the alternative's fit to the null's fitted values as its offset.
run_cross_scale_j_test <- function(null, alternative, vcov) {
  transform_values <- function(values, source) {
    clipped <- pmin(pmax(values, min(source$y)), max(source$y))
    if (has_log_response(source)) exp(clipped) else log(clipped)
  }
  offset <- transform_values(qr.fitted(alternative$qr, transform_values(fitted(null), null)), alternative)
  added_column <- offset + qr.fitted(alternative$qr, null$y - offset)
  get_last_two_columns(coeftest(lm(null$y ~ 0 + null$x + added_column), vcov. = vcov), "added_column")
}

# Exact maximum likelihood with AR(1) errors, as in nlme::gls(correlation = corAR1(), method = "ML").
run_ar1_test <- function(null, alternative) {
  compute_deviance <- function(x) {
    optimize(function(rho) {
      whiten <- function(m) rbind(sqrt(1 - rho^2) * m[1, ], m[-1, , drop = FALSE] - rho * m[-nrow(m), , drop = FALSE])
      nobs(null) * log(compute_rss(whiten(x), whiten(cbind(null$y)))) - log(1 - rho^2)
    }, c(-1, 1), tol = 1e-10)$objective
  }
  union <- build_encompassing_matrix(list(null, alternative))
  ratio <- compute_deviance(null$x) - compute_deviance(union)
  c(ratio, pchisq(ratio, ncol(union) - null$rank, lower.tail = FALSE))
}

# Clusters by the column that `null` names in its attribute "group". The p-value has G - 1 degrees of freedom.
run_cluster_test <- function(run_test, is_f_test, null, alternative) {
  clusters <- null$call$data[null$call$subset, attr(null, "group")]
  statistic <- run_test(null, alternative, vcov = function(fit) sandwich::vcovCL(fit, cluster = clusters))[1]
  q <- if (is_f_test) ncol(build_encompassing_matrix(list(null, alternative))) - null$rank else 1
  c(statistic, pf(if (is_f_test) statistic else statistic^2, q, length(unique(clusters)) - 1, lower.tail = FALSE))
}

# Returns a test under `id`, `id`_hc3, `id`_newey_west and `id`_cluster.
build_variants <- function(id, run_test) {
  covariances <- list(NULL, compute_hc3_covariance, compute_newey_west_covariance)
  variants <- lapply(covariances, function(covariance) function(...) run_test(..., vcov = covariance))
  run_clustered <- function(...) run_cluster_test(run_test, id %in% c("encompassing", "nested_f"), ...)
  setNames(c(variants, run_clustered), paste0(id, c("", "_hc3", "_newey_west", "_cluster")))
}

PAIR_TESTS <- c(
  build_variants("j", function(..., vcov) run_lmtest(jtest, ..., vcov. = vcov)),
  build_variants("encompassing", function(..., vcov) run_lmtest(encomptest, ..., vcov. = vcov)),
  build_variants("pe", function(..., vcov) run_lmtest(petest, ..., vcov. = vcov)),
  build_variants("nested_f", run_nested_f_test),
  build_variants("cross_scale_j", run_cross_scale_j_test),
  lr_ar1 = run_ar1_test,
  cox = function(...) run_lmtest(coxtest, ...), atkinson = run_atkinson_test, ja = run_ja_test,
  vuong = run_vuong_test, hotelling = run_hotelling_test,
  dickey_fuller = function(...) get_last_two_columns(anova(...), 2)
)

# Runs each of `test_ids` on every ordered non-nested pair or, if `is_nested`, on every pair whose null is nested.
run_pair_tests <- function(fits, test_ids, is_nested = FALSE) {
  is_contained <- function(inner, outer) all(colnames(fits[[inner]]$x) %in% colnames(fits[[outer]]$x))
  is_selected <- function(null, against) !is_contained(against, null) && is_contained(null, against) == is_nested
  pairs <- expand.grid(against = seq_along(fits), null = seq_along(fits))
  pairs <- pairs[mapply(is_selected, pairs$null, pairs$against), ]
  lapply(PAIR_TESTS[test_ids], function(run_test) {
    Map(function(null, against) {
      values <- run_test(fits[[null]], fits[[against]])
      list(null = null - 1, against = against - 1, statistic = values[1], p = values[2])
    }, pairs$null, pairs$against)
  })
}

# Marginal likelihoods ----

# Returns log I(b), the integral of the likelihood to the power b under the prior 1 / sigma.
compute_log_integral <- function(x, y, b = 1) {
  v <- (nrow(x) * b - ncol(x)) / 2
  -log(2) - nrow(x) * b / 2 * log(b) - compute_log_gram_det(x) / 2 + lgamma(v) - v * log(pi * compute_rss(x, y))
}

# Integrates exp(compute_log_integrand(g)) over g > 0, by the trapezoidal rule in log g.
integrate_over_g <- function(compute_log_integrand) {
  log_g <- seq(-60, 80, by = 0.01)
  compute_log_mean_exp(compute_log_integrand(exp(log_g)) + log_g) + log(0.01 * length(log_g))
}

compute_log_marginals <- function(model, fits) {
  x <- model$x
  y <- get_scaled_response(model)
  fit <- lm(y ~ x[, -1])
  n <- nrow(x)
  p <- ncol(x)
  mle_variance <- mean(resid(fit)^2)

  # The default conjugate prior has mean at the least squares estimate, V0 = n (X'X)^-1, and these a0 and d0.
  a0 <- 1 / 2
  d0 <- mle_variance / 2
  log_gram_det <- compute_log_gram_det(x)
  compute_log_joint <- function(variance) { # at the least squares estimate, as a density in (beta, log variance)
    sum(dnorm(resid(fit), sd = sqrt(variance), log = TRUE)) - p / 2 * log(2 * pi * variance * n) + log_gram_det / 2 +
      dgamma(1 / variance, a0, rate = d0, log = TRUE) - log(variance)
  }
  approximate_integral <- function(variance, precision_factor, curvature) {
    log_hessian_det <- log_gram_det + p * log(precision_factor / variance) + log(curvature)
    compute_log_joint(variance) + (p + 1) / 2 * log(2 * pi) - log_hessian_det / 2
  }
  mode_curvature <- a0 + (n + p) / 2

  log_null_integral <- compute_log_integral(x[, 1, drop = FALSE], y)
  compute_log_factor <- function(g) (n - p) / 2 * log1p(g) - (n - 1) / 2 * log1p(g * (1 - summary(fit)$r.squared))
  log_jzs_factor <- integrate_over_g(function(g) {
    compute_log_factor(g) + dgamma(1 / g, 1 / 2, rate = n * JZS_SCALE^2 / 2, log = TRUE) - 2 * log(g)
  })
  if (!is_quick) {
    expected <- BayesFactor::linearReg.R2stat(n, p - 1, summary(fit)$r.squared, rscale = JZS_SCALE)$bf
    if (abs(log_jzs_factor - expected) > 1e-4) stop("log JZS factor ", log_jzs_factor, "; BayesFactor: ", expected)
  }
  fraction <- (max(sapply(fits, `[[`, "rank")) + 1) / n
  list(
    conjugate = compute_multivariate_t_log_density(y, fitted(fit), d0 / a0 * (diag(n) + n * compute_hat_matrix(x)), 2 * a0),
    laplace_mode = approximate_integral((d0 + deviance(fit) / 2) / mode_curvature, 1 + 1 / n, mode_curvature),
    laplace_mle = approximate_integral(mle_variance, 1, n / 2),
    g_prior = log_null_integral + compute_log_factor(n),
    hyper_g = log_null_integral + integrate_over_g(function(g) compute_log_factor(g) - log(2) - 3 / 2 * log1p(g)),
    jzs = log_null_integral + log_jzs_factor,
    fractional = compute_log_integral(x, y) - compute_log_integral(x, y, fraction),
    posterior = compute_log_integral(x, y, 2) - compute_log_integral(x, y),
    schwarz = -BIC(fit) / 2
  )
}

# Enumerates the minimal training samples, for the intrinsic and the Spiegelhalter-Smith values.
enumerate_training_samples <- function(fits) {
  y <- fits[[1]]$y
  full_x <- build_encompassing_matrix(fits)
  basis <- qr.Q(qr(cbind(full_x, y)))
  samples <- combn(length(y), ncol(basis))
  has_full_rank <- function(rows, column_count) {
    singular_values <- La.svd(basis[rows, seq_len(column_count)], 0, 0)$d
    singular_values[column_count] > 1e-9 * singular_values[1]
  }
  proper_samples <- samples[, apply(samples, 2, has_full_rank, ncol(basis))]
  full_rank_samples <- samples[, apply(samples, 2, has_full_rank, ncol(full_x))]
  compute_log_integrals <- function(x) apply(proper_samples, 2, function(rows) compute_log_integral(x[rows, ], y[rows]))
  compute_log_dets <- function(x) apply(full_rank_samples, 2, function(rows) compute_log_gram_det(x[rows, ]))
  full_log_integrals <- compute_log_integrals(full_x)
  full_log_dets <- compute_log_dets(full_x)
  records <- lapply(fits, function(fit) {
    log_integral <- compute_log_integral(fit$x, y)
    log_ratios <- compute_log_integrals(fit$x) - full_log_integrals
    log_det_ratio <- compute_log_gram_det(full_x) - compute_log_gram_det(fit$x)
    list(
      intrinsic_arithmetic = log_integral - compute_log_mean_exp(log_ratios),
      intrinsic_geometric = log_integral - mean(log_ratios),
      intrinsic_median = log_integral - median(log_ratios),
      spiegelhalter_smith =
        (log_det_ratio - length(y) * log(deviance(fit)) - max(full_log_dets - compute_log_dets(fit$x))) / 2
    )
  })
  list(counts = list(all = ncol(samples), proper = ncol(proper_samples)), log_marginals = transpose_records(records))
}

# Output files ----

write_example_case <- function(name, formulas, test_ids, with_training_samples = FALSE) {
  case <- list(data = paste0(name, ".csv"), formulas = formulas)
  fits <- fit_models(case$data, formulas)
  case$n <- nobs(fits[[1]])
  case$criteria <- transpose_records(lapply(fits, compute_criteria, fits))
  case$tests <- run_pair_tests(fits, test_ids)
  log_marginals <- transpose_records(lapply(fits, compute_log_marginals, fits))
  if (with_training_samples) {
    training <- enumerate_training_samples(fits)
    case$training_samples <- training$counts
    log_marginals <- c(log_marginals, training$log_marginals)
  }
  case$log_evidence <- lapply(log_marginals, function(values) values - values[1])
  write_reference(name, case)
}

build_test_case <- function(file_name, formulas, ...) {
  list(data = file_name, formulas = formulas, tests = run_pair_tests(fit_models(file_name, formulas), ...))
}

build_cluster_case <- function(file_name, formulas, group, ...) {
  fits <- lapply(fit_models(file_name, formulas), structure, group = group)
  list(data = file_name, formulas = formulas, group = group, tests = run_pair_tests(fits, ...))
}

build_residual_case <- function(file_name, formulas) {
  fits <- fit_models(file_name, formulas)
  tests <- list(durbin_watson = dwtest, breusch_godfrey = bgtest, breusch_pagan = bptest)
  results <- lapply(tests, function(test) {
    lapply(lapply(fits, test), function(result) list(statistic = unname(result$statistic), p = unname(result$p.value)))
  })
  list(data = file_name, formulas = formulas, residual_tests = results)
}

build_custom_penalty_case <- function(file_name, formulas) {
  values <- sapply(fit_models(file_name, formulas), function(fit) {
    -2 * as.numeric(logLik(fit)) + attr(logLik(fit), "df") * sqrt(nobs(fit)) + fit$rank^2
  })
  list(data = file_name, formulas = formulas, penalty = "k*sqrt(n) + p^2", criteria = list(custom = values))
}

build_subsets_case <- function() {
  data <- read_example("us_crime.csv")
  predictors <- setdiff(names(data), "y")
  subsets <- summary(leaps::regsubsets(y ~ ., data, nbest = 5, nvmax = length(predictors)))
  best_subsets <- lapply(head(order(subsets$bic), 5), function(index) predictors[subsets$which[index, predictors]])
  average <- BMS::bms(data[c("y", predictors)], mprior = "uniform", g = "UIP", mcmc = "enumerate", user.int = FALSE)
  inclusion <- as.list(coef(average, order.by.pip = FALSE)[, "PIP"])
  list(data = "us_crime.csv", formula = "y ~ .", best_by_bic = best_subsets, inclusion_g_prior_uniform = inclusion)
}

# Parses the certified values and the data of one of NIST's files. Nothing is computed.
read_nist_case <- function(name) {
  lines <- readLines(file.path(NIST_DIRECTORY, paste0(name, ".dat")))
  parameters <- read.table(text = grep("^ *B[0-9]+ +[-0-9]", lines, value = TRUE))
  residual_sd <- sub("Standard Deviation", "", grep("^ *Standard Deviation +[0-9]", lines, value = TRUE))
  rows <- read.table(text = tail(lines, -max(grep("^Data:", lines))))
  list(
    intercept = parameters[1, 1] == "B0", coefficients = I(parameters[[2]]), standard_errors = I(parameters[[3]]),
    residual_sd = as.numeric(residual_sd), rows = unname(as.matrix(rows))
  )
}

COMMON_TEST_IDS <- c("cox", "j", "j_hc3", "encompassing", "atkinson", "ja", "vuong")
HALD_FORMULAS <- c("y ~ x1 + x2", "y ~ x1 + x4", "y ~ x3 + x4", "y ~ x1 + x2 + x3", "y ~ x2 + x3 + x4")
SWISS_FORMULAS <- c("Fertility ~ Education + I(Education^2) + Infant.Mortality", "Fertility ~ Agriculture * Catholic")
HOUSE_FORMULAS <- paste(
  c("price ~ lotsize", "log(price) ~ log(lotsize)"),
  "+ bedrooms + bathrooms + stories + driveway + aircon + garage + prefer"
)
PINE_FORMULAS <- c("strength ~ density", "strength ~ adjusted_density")
CONSUMPTION_FORMULAS <- c("consumption ~ dpi + dpi_lag", "consumption ~ dpi + consumption_lag")
UNIT_ROOT_FORMULAS <- c("diff(consumption) ~ dpi", "diff(consumption) ~ dpi + lag(consumption)")
NIST_NAMES <- c("Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", paste0("Wampler", 1:5))

dir.create(output_directory, showWarnings = FALSE, recursive = TRUE)
write_example_case("hald", HALD_FORMULAS, COMMON_TEST_IDS, with_training_samples = TRUE)
write_example_case("radiata_pine", PINE_FORMULAS, c(COMMON_TEST_IDS, "hotelling"), with_training_samples = !is_quick)
write_example_case("consumption", CONSUMPTION_FORMULAS, COMMON_TEST_IDS)
write_example_case("swiss", SWISS_FORMULAS, COMMON_TEST_IDS)
write_example_case("house_prices", HOUSE_FORMULAS, "pe")
write_reference("additional_cases", list(
  custom_penalty = build_custom_penalty_case("hald.csv", HALD_FORMULAS),
  robust = build_test_case("swiss.csv", SWISS_FORMULAS, c("j_newey_west", "encompassing_hc3", "encompassing_newey_west")),
  robust_across_scales = build_test_case("house_prices.csv", HOUSE_FORMULAS, c("pe_hc3", "pe_newey_west")),
  nested = build_test_case(
    "swiss.csv", c("Fertility ~ Education", SWISS_FORMULAS[1]), c("nested_f", "nested_f_hc3", "nested_f_newey_west"),
    is_nested = TRUE
  ),
  cross_scale = build_test_case("house_prices.csv", HOUSE_FORMULAS, paste0("cross_scale_j", c("", "_hc3", "_newey_west"))),
  clustered = build_cluster_case("swiss.csv", SWISS_FORMULAS, "Examination", c("j_cluster", "encompassing_cluster")),
  clustered_nested = build_cluster_case(
    "swiss.csv", c("Fertility ~ Education", SWISS_FORMULAS[1]), "Examination", "nested_f_cluster", is_nested = TRUE
  ),
  clustered_across_scales = build_cluster_case(
    "house_prices.csv", HOUSE_FORMULAS, "lotsize", c("pe_cluster", "cross_scale_j_cluster")
  ),
  series = build_test_case("swiss.csv", SWISS_FORMULAS, "lr_ar1"),
  unit_root = build_test_case("consumption.csv", UNIT_ROOT_FORMULAS, "dickey_fuller", is_nested = TRUE),
  residuals = build_residual_case("swiss.csv", SWISS_FORMULAS)
))
if (!is_quick || dir.exists(NIST_DIRECTORY)) write_reference("nist", sapply(NIST_NAMES, read_nist_case, simplify = FALSE))
if (!is_quick) write_reference("us_crime_subsets", build_subsets_case())
