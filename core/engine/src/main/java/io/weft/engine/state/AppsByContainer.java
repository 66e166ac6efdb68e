package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The app of each live container. Numbers are dense, so pages of them take a tenth of what a map's
 * entries would.
 */
final class AppsByContainer {
  private static final int PAGE_SIZE = 32;

  private static final class Page {
    final @Nullable App[] apps = new App[PAGE_SIZE];
    int used;
  }

  private final Map<Long, Page> pages = new HashMap<>();

  /** By number alone, so the app may not know the id if its epoch is another. */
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
