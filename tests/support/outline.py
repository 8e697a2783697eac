"""A tree as indented lines, the way the textbooks print one."""

from tree2rules.core.condition import number_text


def outline(model, node=0, depth=0):
    predictor, lines = model.predictor, []
    tree = predictor.router.tree
    feature = tree.features[tree.feature[node]]
    for branch, child in enumerate(tree.children(node)):
        if feature.is_number:
            test = f"{'>' if branch else '<='} {number_text(tree.threshold[node])}"
        else:
            routes = tree.routes[tree.route_start[node] :]
            test = "= " + ",".join(
                str(v) for v, to in zip(feature.values, routes, strict=False) if to == branch
            )
        line = f"{'|   ' * depth}{feature.name} {test}"
        if tree.is_leaf[child]:
            lines.append(f"{line}: {predictor.outcomes[predictor.router.slot_at[child]]}")
        else:
            lines += [line, *outline(model, child, depth + 1)]
    return lines


def paths(lines):
    """The set of paths to leaves, which does not depend on the order of branches."""
    found, path = set(), []
    for line in lines:
        path[line.count("|   ") :] = [line.replace("|   ", "")]
        if ": " in line:
            found.add(tuple(path))
    return found
