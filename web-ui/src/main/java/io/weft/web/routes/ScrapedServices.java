package io.weft.web.routes;

import io.weft.protocol.report.ServiceTotals;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.ClusterView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The services that one scrape shows, of those that its caller may scrape.
 *
 * @param omitted how many more there are
 */
record ScrapedServices(List<ServiceTotals> shown, int omitted) {
  private static final int MAX_SERVICES = 1000;

  /** {@code turn} counts the owner's services up to this app's last. */
  private record Candidate(AppHandle app, int turn) {}

  /**
   * Owners take turns, each with their oldest app first. So no user's services push out those of a
   * user who has fewer, and a scrape shows what the last one did.
   */
  static ScrapedServices of(ClusterView view) {
    Map<String, Integer> perUser = new HashMap<>();
    List<Candidate> candidates = new ArrayList<>();
    for (AppHandle app :
        view.liveApps().filter(each -> each.serviceCount() > 0 && each.isScrapable()).toList()) {
      candidates.add(
          new Candidate(app, perUser.merge(app.user(), app.serviceCount(), Integer::sum)));
    }
    candidates.sort(Comparator.comparingInt(Candidate::turn));

    List<ServiceTotals> shown = new ArrayList<>();
    Set<List<String>> labels = new HashSet<>();
    int omitted = 0;
    for (Candidate candidate : candidates) {
      AppHandle app = candidate.app();
      // Two series with the same labels would spoil the whole scrape.
      if (shown.size() + app.serviceCount() <= MAX_SERVICES
          && labels.add(List.of(app.user(), app.name()))) {
        shown.addAll(app.totals());
      } else {
        omitted += app.serviceCount();
      }
    }
    return new ScrapedServices(shown, omitted);
  }
}
