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
