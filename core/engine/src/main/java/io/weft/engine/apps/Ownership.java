package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Volume;
import io.weft.protocol.Caller;
import io.weft.protocol.VolumeInfo;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose app a submitted spec is. Services are found by their name, among the caller's own
 * apps and those of the caller's groups. An app's Unix user, secrets, bus, volumes and addresses
 * all follow from its owner, so the owner stays whoever deploys the app.
 */
public final class Ownership {
  /**
   * The owner and the group that an app has or will have.
   *
   * @param app the live app to update, or the ended app to succeed, if there is one
   * @param hasVolumes whether the owner has volumes under the app's name
   */
  record Holder(String owner, @Nullable String group, @Nullable App app, boolean hasVolumes) {
    boolean isLive() {
      return app != null && !app.hasEnded();
    }

    private long appNumber() {
      return app == null ? 0 : app.id().number();
    }
  }

  private final ClusterState state;

  Ownership(ClusterState state) {
    this.state = state;
  }

  Holder holderFor(Caller caller, AppSpec spec) {
    String named = spec.group();
    String wanted = AppSpec.NO_GROUP.equals(named) ? null : named;
    requireMember(caller, wanted);
    if (!spec.hasServices()) {
      return new Holder(caller.user(), wanted, null, false);
    }
    List<Holder> open =
        holdersOf(spec).values().stream()
            .filter(
                each ->
                    each.owner().equals(caller.user())
                        || caller.isMemberOf(each.group())
                        || (wanted != null && wanted.equals(each.group())))
            .toList();
    Holder found =
        live(caller, spec, open)
            .or(() -> ended(spec, open))
            .orElse(new Holder(caller.user(), null, null, false));
    String group = named == null ? found.group() : wanted;
    requireMember(caller, group);
    return new Holder(found.owner(), group, found.app(), found.hasVolumes());
  }

  /** An owner who has left the group is refused too, since a new spec could print its secrets. */
  public static void requireMember(Caller caller, @Nullable String group) {
    if (group != null && !caller.mayActFor(group)) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          "%s is not in the group '%s'; get a token that has the group, or give the group '%s' for an app without one"
              .formatted(caller.user(), group, AppSpec.NO_GROUP));
    }
  }

  /** The caller's own live app comes first. */
  private static Optional<Holder> live(Caller caller, AppSpec spec, List<Holder> open) {
    List<Holder> live = open.stream().filter(Holder::isLive).toList();
    Optional<Holder> own =
        live.stream().filter(each -> each.owner().equals(caller.user())).findFirst();
    List<Holder> inGroup = inNamedGroup(spec, live);
    if (own.isPresent() && !inGroup.isEmpty() && !inGroup.contains(own.get())) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the group %s already has a live app '%s', of %s, and you have another; kill yours first, or choose another name"
              .formatted(spec.group(), spec.name(), inGroup.get(0).owner()));
    }
    if (own.isPresent() || live.isEmpty()) {
      return own;
    }
    if (inGroup.isEmpty()) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          "'%s' is in the group %s, which only its owner %s may change; keep that group, or choose another name"
              .formatted(spec.name(), live.get(0).group(), live.get(0).owner()));
    }
    requireOneGroup(spec, inGroup);
    return Optional.of(inGroup.get(0));
  }

  /** A holder with data comes first, and then the one whose app is the newest. */
  private static Optional<Holder> ended(AppSpec spec, List<Holder> open) {
    List<Holder> related =
        inNamedGroup(spec, open).stream()
            .filter(each -> each.app() == null || DefaultNames.isSameWork(each.app().spec(), spec))
            .toList();
    requireOneGroup(spec, related);
    return related.stream()
        .max(Comparator.comparing(Holder::hasVolumes).thenComparingLong(Holder::appNumber));
  }

  private static List<Holder> inNamedGroup(AppSpec spec, List<Holder> holders) {
    String named = spec.group();
    return holders.stream().filter(each -> named == null || named.equals(each.group())).toList();
  }

  private static void requireOneGroup(AppSpec spec, List<Holder> holders) {
    List<String> groups =
        holders.stream().map(Holder::group).filter(Objects::nonNull).distinct().toList();
    if (groups.size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "the groups %s each have an app '%s'; name the one that you mean ('group' in a spec, --group with deploy)"
              .formatted(String.join(" and ", groups), spec.name()));
    }
  }

  /** By owner. Only an owner's newest app counts, so a group that was dropped stays dropped. */
  private Map<String, Holder> holdersOf(AppSpec spec) {
    Map<String, Holder> holders = new TreeMap<>();
    state.apps().stream()
        .filter(app -> app.spec().hasServices() && app.spec().name().equals(spec.name()))
        .forEach(app -> holders.put(app.user(), new Holder(app.user(), app.group(), app, false)));
    // Volumes outlast the memory of their app, and have the group that the app had last.
    state
        .volumes()
        .all()
        .map(Volume::info)
        .filter(volume -> volume.app().equals(spec.name()))
        .filter(volume -> spec.namedAfter() == null || spec.service(volume.service()).isPresent())
        .forEach(
            volume -> holders.compute(volume.owner(), (owner, known) -> withVolume(known, volume)));
    return holders;
  }

  private static Holder withVolume(@Nullable Holder known, VolumeInfo volume) {
    return known != null && (known.isLive() || Objects.equals(known.group(), volume.group()))
        ? new Holder(known.owner(), known.group(), known.app(), true)
        : new Holder(volume.owner(), volume.group(), null, true);
  }
}
