package io.weft.web.view;

import java.util.List;
import java.util.function.Function;

/** One page of the items that match a query. */
record Listing<T>(int total, int offset, int pageSize, List<T> items) {
  /** {@code show} is costly, so it is applied only to the items on the page. */
  static <S, T> Listing<T> of(List<S> all, Query query, int pageSize, Function<S, T> show) {
    int offset =
        Math.min(query.number("offset"), Math.max(0, all.size() - 1) / pageSize * pageSize);
    return new Listing<>(
        all.size(),
        offset,
        pageSize,
        all.subList(offset, Math.min(all.size(), offset + pageSize)).stream().map(show).toList());
  }
}
