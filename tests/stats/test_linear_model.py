import numpy as np
import pytest
from scipy import stats

from reportgen.stats.linear_model import Model, fit_genes
from reportgen.stats.moderation import moderate
from reportgen.stats.tails import log_f_tail, log_t_tails
from tests.naive import classes as naive


@pytest.mark.parametrize("n_blocks", [1, 6])
@pytest.mark.parametrize("n_tested", [1, 2])
@pytest.mark.parametrize("gaps", [0, 0.15, 0.7])
def test_each_gene_is_fitted_on_the_samples_that_it_has(n_blocks, n_tested, gaps):
    rng = np.random.default_rng(1)
    groups, batch = np.arange(18) % (n_tested + 1), rng.integers(0, 2, 18)
    model = Model(
        tested=1.0 * (groups[:, None] == np.arange(1, n_tested + 1)),
        covariates=np.column_stack([rng.normal(50, 10, 18), batch, 1 - batch]),
        blocks=np.arange(18) * n_blocks // 18,
    )
    values = np.where(rng.random((60, 18)) < gaps, np.nan, rng.normal(8, 1, (60, 18)))
    values[:, 0] = 8
    fit = fit_genes(values, model)
    for gene, row in enumerate(values):
        coefficients, *sums = naive.least_squares(row, model)
        ours = fit.explained, fit.tested_df, fit.unexplained, fit.residual_df
        np.testing.assert_allclose([part[gene] for part in ours], sums, atol=1e-7)
        if fit.tested_df[gene] == n_tested:
            np.testing.assert_allclose(fit.coefficients[gene], coefficients, atol=1e-6)
        else:
            assert np.isnan(fit.coefficients[gene]).any()


def test_the_prior_of_simulated_variances_is_recovered():
    rng = np.random.default_rng(2)
    means = rng.uniform(4, 12, 20_000)
    variances = np.exp(-0.2 * means) * 6 / rng.chisquare(6, len(means))
    values = rng.normal(size=(len(means), 8)) * np.sqrt(variances)[:, None]
    model = Model(np.arange(8.0)[:, None] % 2, np.empty((8, 0)), np.zeros(8, int))
    moderated = moderate(fit_genes(values, model), means)
    assert moderated.prior_df == pytest.approx(6, rel=0.1)
    np.testing.assert_allclose(moderated.prior_variance, np.exp(-0.2 * means), rtol=0.1)
    assert stats.kstest(np.exp(moderated.log_p), "uniform").pvalue > 0.01


def test_tails_agree_with_scipy_and_go_on_where_it_underflows():
    f = np.array([0, 0.5, 4, 300])
    np.testing.assert_allclose(log_f_tail(f, 3, 20), stats.f.logsf(f, 3, 20), atol=1e-12)
    # With so many degrees of freedom t is normal, to within t⁴ / (4 df) in the logarithm.
    z = np.array([30.0, 40.0, 60.0])
    np.testing.assert_allclose(log_t_tails(z, 1e10), stats.norm.logsf(z) + np.log(2), atol=2e-3)


def uneven_model(rng, errors):
    """Return a model of 18 observations with such errors, and their covariance."""
    subjects = np.array([0, 0, 0, 1, 1, 2, 3, 3, 4, 5, 5, 5, 6, 7, 7, 8, 9, 9])
    weights = rng.uniform(0.2, 3, 18) if "weighted" in errors else None
    correlation = 0.6 * ("correlated" in errors)
    model = Model(
        tested=1.0 * (np.arange(18)[:, None] % 3 == [1, 2]),
        covariates=rng.normal(50, 10, (18, 1)),
        blocks=np.arange(18) // 6 * ("blocks" in errors),
        weights=weights,
        subjects=subjects if correlation else None,
        correlation=correlation,
    )
    sd = np.ones(18) if weights is None else weights**-0.5
    same = np.where(np.eye(18), 1, correlation * (subjects[:, None] == subjects))
    return model, same * np.outer(sd, sd)


ERRORS = ["alike", "blocks", "weighted", "weighted blocks", "correlated", "weighted correlated"]


@pytest.mark.parametrize("errors", ERRORS)
def test_the_rotation_leaves_errors_uncorrelated_and_alike_and_no_nuisance(errors):
    model, covariance = uneven_model(np.random.default_rng(3), errors)
    rotation = np.hstack(model.rotate(np.eye(18)))
    identity = np.eye(2 + model.residual_df)
    np.testing.assert_allclose(rotation.T @ covariance @ rotation, identity, atol=1e-10)
    nuisance = np.hstack([model.covariates, model.blocks[:, None] == np.arange(3)])
    np.testing.assert_allclose(nuisance.T @ rotation, 0, atol=1e-9)
    effects, residuals = model.rotate(model.tested.T)
    np.testing.assert_allclose(effects @ model.to_coefficients.T, np.eye(2), atol=1e-10)
    np.testing.assert_allclose(residuals, 0, atol=1e-10)


@pytest.mark.parametrize("errors", ERRORS)
def test_weights_and_correlation_give_generalised_least_squares(errors):
    rng = np.random.default_rng(4)
    model, covariance = uneven_model(rng, errors)
    values = rng.normal(8, 1, (20, 18))
    values[10:][rng.random((10, 18)) < 0.1] = np.nan
    fit = fit_genes(values, model)
    levels = model.blocks[:, None] == np.arange(model.n_blocks)
    columns = np.hstack([model.tested, model.covariates, levels])
    for gene, row in enumerate(values):
        has = ~np.isnan(row)
        whiten = np.linalg.inv(np.linalg.cholesky(covariance[np.ix_(has, has)]))
        coefficients, full, *_ = np.linalg.lstsq(whiten @ columns[has], whiten @ row[has])
        reduced = np.linalg.lstsq(whiten @ columns[has, 2:], whiten @ row[has])[1]
        np.testing.assert_allclose(fit.coefficients[gene], coefficients[:2], atol=1e-8)
        np.testing.assert_allclose(fit.unexplained[gene], full[0])
        np.testing.assert_allclose(fit.explained[gene], reduced[0] - full[0])
        assert fit.residual_df[gene] == has.sum() - columns.shape[1]
