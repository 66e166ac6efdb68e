package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the app of a live container. Container numbers are dense, so small arrays of neighbouring
 * numbers take a tenth of the memory that a map entry for each would.
 */
final class AppsByContainer {
  private static final int PAGE_SIZE = 32;

  private static final class Page {
    final @Nullable App[] apps = new App[PAGE_SIZE];
    int used;
  }

  private final Map<Long, Page> pages = new HashMap<>();

  /**
   * Looks at the number alone. If the id has another epoch, the app that is returned does not have
   * that container.
   */
  @Nullable App find(ContainerId id) {
    Page page = pages.get(id.number() / PAGE_SIZE);
    return page == null ? null : page.apps[slot(id)];
  }

  void add(ContainerId id, App app) {
    Page page = pages.computeIfAbsent(id.number() / PAGE_SIZE, first -> new Page());
    page.apps[slot(id)] = app;
    page.used++;
  }

  void remove(ContainerId id) {
    Page page = requireNonNull(pages.get(id.number() / PAGE_SIZE));
    page.apps[slot(id)] = null;
    if (--page.used == 0) {
      pages.remove(id.number() / PAGE_SIZE);
    }
  }

  private static int slot(ContainerId id) {
    return Math.floorMod(id.number(), PAGE_SIZE);
  }
}
