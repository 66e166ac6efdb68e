package io.weft.engine.proxy;

import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.Expose;
import io.weft.api.Refusal;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Sizes;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.protocol.NodeProfile;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one app from taking another's port or host name. An app claims what its current revision
 * exposes, and what a revert would expose again.
 *
 * <p>Apps of one owner or one group may divide a port or a host name among themselves in any way.
 * Other apps may share an HTTP port only by different host names.
 */
public final class PortClaims {
  static final int EXPOSED_PER_USER = 500;
  static final int EXPOSED = 5000;

  /** Every proxy holds every certificate, and gets them all in one message. */
  static final int EXPOSED_WITH_TLS = 1000;

  /** Enough for a key and a long chain. */
  static final int MAX_PEM_BYTES = 16 << 10;

  private static final int FIRST_UNPRIVILEGED_PORT = 1024;
  private static final Set<Integer> WEB_PORTS = Set.of(80, 443);
  private static final Pattern PORT_IN_ADDRESS = Pattern.compile(":(\\d{1,5})/?$");

  private record Claim(App app, Expose expose) {}

  private final ClusterState state;

  public PortClaims(ClusterState state) {
    this.state = state;
  }

  /**
   * Refuses a spec that claims what is taken.
   *
   * @param updated the app that the spec updates, or null for a new app
   * @param managerPorts where the ResourceManagers listen
   */
  public void requireFree(
      AppSpec spec, String owner, @Nullable App updated, Set<Integer> managerPorts) {
    if (claimsAsBefore(spec, updated)) {
      return;
    }
    // A revert brings the accepted version's claims back, and keeps the new group.
    Stream<AppSpec> onRevert =
        Stream.ofNullable(updated)
            .map(app -> app.revisions().accepted())
            .filter(Objects::nonNull)
            .map(Revision::spec);
    List<Expose> inForce =
        Stream.concat(exposedBy(spec), onRevert.flatMap(PortClaims::exposedBy)).distinct().toList();
    List<App> others = liveApps().filter(app -> !app.equals(updated)).toList();
    List<Claim> claims = claimsOf(others.stream()).toList();
    requireWithinLimits(inForce, owner, claims);
    inForce.forEach(
        expose ->
            claims.forEach(
                claim ->
                    requireApart(expose, claim, isSameTeam(claim.app(), owner, spec.group()))));

    Map<Integer, String> notToExpose = reservedPorts(managerPorts);
    // What the app has already, it may keep, though a daemon may have taken the number since.
    Optional.ofNullable(updated).ifPresent(app -> portsOf(app).forEach(notToExpose::remove));
    Map<Integer, String> notToFix = new HashMap<>(notToExpose);
    claims.forEach(
        claim -> notToFix.put(claim.expose().port(), "exposed by " + describe(claim.app())));
    for (int port : fixedPorts(spec.services().stream())) {
      requireAbsent(port, notToFix);
      notToExpose.put(
          port, "also a fixed port of this app, on which its instances listen themselves");
    }
    for (App app : others) {
      instancePorts(app).forEach(port -> notToExpose.put(port, "in use by " + describe(app)));
      fixedPorts(AppLinks.servicesInForce(app))
          .forEach(port -> notToExpose.put(port, "a fixed port of " + describe(app)));
    }
    for (Expose expose : exposedBy(spec).toList()) {
      requireUsable(expose.port(), notToExpose);
      Optional.ofNullable(expose.tls())
          .flatMap(name -> state.tenants().secrets().findFor(owner, spec.group(), name))
          .ifPresent(secret -> requirePem(expose, secret.value()));
    }
  }

  /**
   * Nothing that has happened since may keep an app from being scaled or updated on the ports that
   * it has.
   */
  private static boolean claimsAsBefore(AppSpec spec, @Nullable App updated) {
    List<Expose> exposed = exposedBy(spec).toList();
    Set<Integer> fixed = fixedPorts(spec.services().stream());
    return updated == null
        ? exposed.isEmpty() && fixed.isEmpty()
        : exposed.equals(exposedBy(updated.spec()).toList())
            && fixed.equals(fixedPorts(updated.spec().services().stream()))
            && Objects.equals(spec.group(), updated.group());
  }

  private static Stream<Integer> instancePorts(App app) {
    return app.containers().liveTasks().stream()
        .map(Container::endpoint)
        .filter(Objects::nonNull)
        .flatMap(endpoint -> endpoint.ports().values().stream());
  }

  private static void requireUsable(int port, Map<Integer, String> taken) {
    if (port < FIRST_UNPRIVILEGED_PORT && !WEB_PORTS.contains(port)) {
      throw Refusal.invalid(
          "port %d is the hosts' own; below %d, only 80 and 443 can be exposed"
              .formatted(port, FIRST_UNPRIVILEGED_PORT));
    }
    requireAbsent(port, taken);
  }

  /**
   * Refuses a colleague's spec that claims a part of what the owner exposes outside the group. The
   * spec may keep what the {@code earlier} app had.
   */
  public void requireApartFromOwner(AppSpec spec, String owner, @Nullable App earlier) {
    Set<String> kept =
        Stream.ofNullable(earlier)
            .flatMap(app -> app.revisions().kept())
            .flatMap(revision -> exposedBy(revision.spec()))
            .map(Expose::address)
            .collect(Collectors.toSet());
    List<Claim> ownersOwn =
        claimsOf(
                liveApps()
                    .filter(
                        app ->
                            app.user().equals(owner) && !Objects.equals(app.group(), spec.group())))
            .toList();
    exposedBy(spec)
        .filter(expose -> !kept.contains(expose.address()))
        .forEach(expose -> ownersOwn.forEach(claim -> requireApart(expose, claim, false)));
  }

  private static Stream<Expose> exposedBy(AppSpec spec) {
    return spec.services().stream().flatMap(service -> service.expose().stream());
  }

  /** The ports that a new stable address must keep off. */
  Set<Integer> takenPorts() {
    Set<Integer> taken = new HashSet<>(reservedPorts(Set.of()).keySet());
    liveApps().forEach(app -> portsOf(app).forEach(taken::add));
    return taken;
  }

  private static void requireApart(Expose wanted, Claim claim, boolean sameTeam) {
    Expose held = claim.expose();
    String holder = describe(claim.app());
    if (!sameTeam && wanted.host() != null && wanted.host().equals(held.host())) {
      throw conflict("the host name %s belongs to %s; choose another", wanted.host(), holder);
    }
    if (wanted.port() != held.port()) {
      return;
    }
    if (wanted.address().equals(held.address())) {
      throw conflict("%s exposes %s; choose another port, host or path", holder, held.address());
    }
    if (!wanted.canSharePortWith(held)) {
      throw conflict(
          "%s exposes port %d, and only HTTP can share a port, all with TLS or all without; choose another",
          holder, held.port());
    }
    if (!sameTeam && (wanted.host() == null || held.host() == null)) {
      throw conflict(
          "%s exposes port %d, which apps of different owners can share only if each names a 'host'; choose another",
          holder, held.port());
    }
  }

  private static void requireWithinLimits(List<Expose> wanted, String owner, List<Claim> claims) {
    long own =
        wanted.size() + claims.stream().filter(claim -> claim.app().user().equals(owner)).count();
    long withTls =
        Stream.concat(wanted.stream(), claims.stream().map(Claim::expose))
            .filter(expose -> expose.tls() != null)
            .count();
    if (own > EXPOSED_PER_USER
        || wanted.size() + claims.size() > EXPOSED
        || withTls > EXPOSED_WITH_TLS) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "a user's apps may expose %d addresses, and the cluster's %d, of which %d with TLS; kill an app that is not needed"
              .formatted(EXPOSED_PER_USER, EXPOSED, EXPOSED_WITH_TLS));
    }
  }

  /** Refuses a value that cannot serve as the secret which a port names for its TLS. */
  public static void requirePem(Expose expose, String pem) {
    if (!pem.contains("PRIVATE KEY-----")
        || !pem.contains("BEGIN CERTIFICATE-----")
        || pem.length() > MAX_PEM_BYTES) {
      throw Refusal.invalid(
          "the secret '%s' must hold a private key and its certificates, in at most %s of PEM; set it with 'cat key.pem chain.pem | weft secret set %1$s'"
              .formatted(expose.tls(), Sizes.format(MAX_PEM_BYTES)));
    }
  }

  private static void requireAbsent(int port, Map<Integer, String> taken) {
    if (taken.containsKey(port)) {
      throw conflict("port %d is %s; choose another", port, taken.get(port));
    }
  }

  /**
   * An app on a daemon's port would get the daemon's clients, and their tokens, while the daemon
   * restarts.
   */
  private Map<Integer, String> reservedPorts(Set<Integer> managerPorts) {
    Map<Integer, String> reserved = new HashMap<>();
    managerPorts.forEach(port -> reserved.put(port, "a ResourceManager's"));
    for (Node node : state.nodes()) {
      NodeProfile profile = node.profile();
      Stream.concat(
              Stream.of(profile.url(), String.valueOf(profile.busAddress())),
              profile.services().values().stream())
          .flatMap(address -> PORT_IN_ADDRESS.matcher(address).results())
          .forEach(
              found ->
                  reserved.put(Integer.valueOf(found.group(1)), "in use by the node " + node.id()));
    }
    state
        .addresses()
        .all()
        .forEach(
            address ->
                address
                    .ports()
                    .values()
                    .forEach(port -> reserved.put(port, "a service's stable address")));
    return reserved;
  }

  private Stream<App> liveApps() {
    return state.appIndex().unsettled().stream()
        .filter(app -> app.spec().hasServices() && !app.hasEnded());
  }

  private static Stream<Claim> claimsOf(Stream<App> apps) {
    return apps.flatMap(
        app ->
            AppLinks.servicesInForce(app)
                .flatMap(service -> service.expose().stream())
                .distinct()
                .map(expose -> new Claim(app, expose)));
  }

  private static Stream<Integer> portsOf(App app) {
    return Stream.concat(
        claimsOf(Stream.of(app)).map(claim -> claim.expose().port()),
        fixedPorts(AppLinks.servicesInForce(app)).stream());
  }

  private static Set<Integer> fixedPorts(Stream<ServiceSpec> services) {
    return services
        .flatMap(service -> service.serving().fixedPorts().values().stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static boolean isSameTeam(App app, String owner, @Nullable String group) {
    return app.user().equals(owner) || (group != null && group.equals(app.spec().group()));
  }

  private static String describe(App app) {
    return "%s (%s, of %s)".formatted(app.spec().name(), app.id(), app.user());
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are no dependency.
  private static Refusal conflict(String format, @Nullable Object... arguments) {
    return new Refusal(Refusal.Kind.CONFLICT, format.formatted(arguments));
  }
}
