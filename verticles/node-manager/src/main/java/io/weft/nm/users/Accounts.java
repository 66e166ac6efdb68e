package io.weft.nm.users;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import io.weft.protocol.Caller;
import io.weft.protocol.Digests;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.Value;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the Unix user for each submitter's containers. */
public final class Accounts {
  /** From this number on, systemd and the distributions give out no uid. */
  private static final int FIRST_SPARE_UID = 0x7000_0000;

  private static final int SPARE_UIDS = 1 << 27;
  private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(30);
  private static final int NOBODY = 65_534;
  private static final int GETENT_FOUND_NONE = 2;

  /**
   * The settings under {@code users}.
   *
   * @param runAs the one account for all containers, or null for each submitter's own
   * @param fallback for submitters who have no account, or null to give each a uid of their own
   * @param minUid a submitter's account with a lower uid is treated as missing
   * @param withoutSandbox whose work a node takes if it is not root and has no sandbox, or null for
   *     everyone's
   */
  public record Rules(
      @Nullable String runAs,
      @Nullable String fallback,
      int minUid,
      @Nullable String withoutSandbox) {
    public static Rules read(Value value) {
      Section users = value.section("runAs", "fallback", "minUid", "withoutSandbox");
      String trusted = users.text("withoutSandbox").orElseGet(Caller::localUser);
      if (!Caller.isName(trusted)) {
        throw users.at("withoutSandbox").refusal("must be one user's name, or 'everyone'");
      }
      return new Rules(
          users.text("runAs").filter(name -> !name.equalsIgnoreCase("submitter")).orElse(null),
          users.text("fallback").orElse(null),
          users.integer("minUid", 0, Integer.MAX_VALUE, 1000),
          trusted.equalsIgnoreCase("everyone") ? null : trusted);
    }

    /**
     * The one user whose containers the node takes, or null for everyone's. Without root and
     * without a sandbox, nothing keeps a container from the cluster's key.
     */
    public @Nullable String onlyUser(boolean hasSandbox) {
      return hasSandbox || FileOwners.isRoot() ? null : withoutSandbox;
    }

    /** Whether containers run as users other than the NodeManager's. */
    public boolean dropsRoot() {
      return FileOwners.isRoot() && !"root".equals(runAs);
    }
  }

  private final Rules rules;

  public Accounts(Rules rules) {
    this.rules = rules;
  }

  /** Refuses rules that this host cannot follow. */
  public static void check(Rules rules) throws IOException {
    if (rules.dropsRoot()) {
      // Every host has root, so this tries getent and id.
      configured("root");
      if (rules.fallback() != null) {
        configured(rules.fallback());
      }
      tryGivingUpRoot(
          rules.runAs() != null
              ? configured(rules.runAs())
              : new Account("nobody", NOBODY, NOBODY, List.of(NOBODY)));
    } else if (!FileOwners.isRoot()
        && rules.runAs() != null
        && !rules.runAs().equals(System.getProperty("user.name"))) {
      throw Refusal.invalid(
          "only root can run containers as "
              + rules.runAs()
              + "; start the NodeManager as root, or remove users.runAs");
    }
  }

  /** A program of the right name proves nothing: busybox's setpriv cannot change the user. */
  private static void tryGivingUpRoot(Account account) {
    try {
      Programs.require(Account.command(account, Programs.named("true")));
    } catch (IOException e) {
      throw Refusal.failed(
          "containers cannot give up root (%s); install util-linux's setpriv, or set users.runAs to root"
              .formatted(IoErrors.describe(e)));
    }
  }

  /** Returns the account for a submitter's containers, or null for the NodeManager's own user. */
  public @Nullable Account of(String submitter) throws IOException {
    if (!rules.dropsRoot()) {
      return null;
    }
    Account account =
        rules.runAs() != null
            ? configured(rules.runAs())
            : lookUp(submitter).filter(own -> own.uid() >= rules.minUid()).orElse(null);
    if (account == null) {
      account = rules.fallback() == null ? spare(submitter) : configured(rules.fallback());
    }
    return account.uid() == 0 ? null : account;
  }

  /**
   * An account for a submitter who has none. The uid is derived from the name, so it is the same on
   * every node and nothing has to be stored.
   */
  private static Account spare(String user) {
    int uid =
        FIRST_SPARE_UID
            + Math.floorMod(
                ByteBuffer.wrap(Digests.sha256().digest(user.getBytes(UTF_8))).getInt(),
                SPARE_UIDS);
    return new Account(user, uid, uid, List.of(uid));
  }

  private static Account configured(String name) throws IOException {
    return lookUp(name)
        .orElseThrow(
            () ->
                new IOException(
                    "this host has no user '"
                        + name
                        + "'; create it, or correct 'users' in the node's settings"));
  }

  /**
   * Asks {@code getent}, which also knows LDAP's users. It treats a number as a uid, so the name in
   * its answer is checked.
   */
  private static Optional<Account> lookUp(String name) throws IOException {
    Programs.Result entry =
        Programs.run(List.of(Programs.named("getent"), "passwd", name), LOOKUP_TIMEOUT);
    if (entry.code() != 0 && entry.code() != GETENT_FOUND_NONE) {
      throw new IOException("cannot look up the user '" + name + "': " + entry.output().strip());
    }
    Matcher fields =
        Pattern.compile(Pattern.quote(name) + ":[^:]*:(\\d{1,10}):(\\d{1,10}):")
            .matcher(entry.output());
    return fields.lookingAt()
        ? Optional.of(
            new Account(
                name,
                Math.toIntExact(Long.parseLong(fields.group(1))),
                Math.toIntExact(Long.parseLong(fields.group(2))),
                groupsOf(name)))
        : Optional.empty();
  }

  private static List<Integer> groupsOf(String name) throws IOException {
    Programs.Result groups =
        Programs.run(List.of(Programs.named("id"), "-G", "--", name), LOOKUP_TIMEOUT);
    if (groups.code() != 0) {
      throw new IOException(
          "cannot look up the groups of '" + name + "': " + groups.output().strip());
    }
    return Stream.of(groups.output().strip().split(" ")).map(Integer::valueOf).toList();
  }
}
