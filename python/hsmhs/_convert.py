"""Results as the objects of other libraries, each imported only when it is asked for."""

from typing import Any

import pandas as pd


def to_arviz(draws: pd.DataFrame) -> Any:
    import arviz

    chains = draws.pop("chain").nunique()
    posterior = {name: values.to_numpy().reshape(chains, -1) for name, values in draws.items()}
    # ArviZ 1 takes the groups in one dictionary.
    return arviz.from_dict(posterior if arviz.__version__.startswith("0.") else {"posterior": posterior})


def discrete_model(bif: str, names: pd.DataFrame) -> Any:
    """`names` gives back the variables' and levels' own spellings, which BIF cannot carry."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.readwrite import BIFReader

    own = dict(zip(names["bif_variable"], names["variable"], strict=True))
    levels = names.groupby("variable")["level"].agg(list)
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(own.values())
    for table in BIFReader(string=bif).get_model().get_cpds():
        child, *parents = (own[word] for word in table.variables)
        size, *sizes = table.cardinality
        model.add_edges_from((parent, child) for parent in parents)
        states = {name: levels[name] for name in (child, *parents)}
        model.add_cpds(TabularCPD(child, size, table.get_values(), parents or None, sizes or None, states))
    return model


def linear_model(lines: pd.DataFrame) -> Any:
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    model = LinearGaussianBayesianNetwork()
    model.add_nodes_from(lines["child"].unique())
    for child, line in lines.groupby("child", sort=False):
        *coefficients, sd = line["value"]
        parents = list(line.loc[line["term"] == "slope", "parent"])
        model.add_edges_from((parent, child) for parent in parents)
        model.add_cpds(LinearGaussianCPD(child, coefficients, sd, parents))
    return model
