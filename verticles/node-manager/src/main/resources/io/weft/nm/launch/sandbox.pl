#!/usr/bin/perl
# The part of spawner.pl that gives a container its sandbox. Bubblewrap.java decides what the sandbox holds.
#
# bubblewrap makes the namespaces and runs only their first process, the init. The task and every later command
# join the init. So the task stays its supervisor's child, and a root node needs no user namespace to change users.
use strict;
use warnings;
use POSIX ();

# Linux's numbers of the calls that Perl has no function for, on each kind of machine.
my %CALLS_OF_MACHINE = (
    x86_64  => { prctl => 157, setns => 308 },
    aarch64 => { prctl => 167, setns => 268 },
    riscv64 => { prctl => 167, setns => 268 },
    ppc64le => { prctl => 171, setns => 350 },
    s390x   => { prctl => 172, setns => 339 },
);
my $MACHINE = ( POSIX::uname() )[-1];
my %CALL    = $^O eq 'linux' ? %{ $CALLS_OF_MACHINE{$MACHINE} // {} } : ();

my $CANNOT_RUN    = 126;
my %PRCTL         = ( CAPBSET_DROP => 24, SET_CHILD_SUBREAPER => 36, SET_NO_NEW_PRIVS => 38 );
my $NS_GET_USERNS = $MACHINE =~ /\Appc/x ? 0x2000_B701 : 0xB701;

# What root keeps in an image: CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE.
my %KEPT_CAPABILITY = map { $_ => 1 } 0, 1, 3 .. 7, 10;

# The init reaps orphans. It ends once its input is closed and the last orphan has ended. A shell starts
# 2 ms sooner than Perl does, so the shell reports that the sandbox is complete.
my @INIT = ( '/bin/sh', '-c', 'echo ready; exec "$@"', 'sh', $^X, '-e', <<'PERL' );
( $0, $SIG{CHLD} ) = ( 'weft-init', 'IGNORE' );
1 while waitpid( -1, 1 ) > 0;
sysread STDIN, $_, 1;
wait;
PERL

# Starts bubblewrap. The init's input stays open in the caller and in all of its forks.
sub start_sandbox {
    my ($container) = @_;
    my ( $program, @options ) = @{ $container->{bwrap} } or return;
    $CALL{setns} or die "there is no sandbox for $MACHINE\n";
    adopt_orphans();
    my %sandbox;
    pipe my $input,        $sandbox{hold} or die "cannot make a pipe: $!\n";
    pipe $sandbox{report}, my $output     or die "cannot make a pipe: $!\n";
    $sandbox{bwrap} = spawn(
        sub {
            POSIX::dup2( fileno $input, 0 );
            POSIX::dup2( fileno $output, $_ ) for 1, 2;
            exec {$program} $program, @options, '--info-fd', POSIX::dup(1), q{--}, @INIT
              or die "cannot run $program: $!\n";
        }
    );
    $container->{sandbox} = \%sandbox;
    return;
}

# Waits until the sandbox is complete, and learns its init's pid.
sub await_sandbox {
    my ($container) = @_;
    my $sandbox = $container->{sandbox};
    return if !$sandbox || $sandbox->{init};
    my $report = q{};
    while ( $report !~ /^ready$/mx ) {
        my $count = sysread $sandbox->{report}, $report, POSIX::PIPE_BUF, length $report;
        next if $count || must_wait($count);
        my $cause = join q{ }, grep { !/\A[{}\s]/x } split /\n/x, $report;
        die 'cannot make a sandbox: ', $cause || 'bubblewrap was killed', "\n";
    }

    # bubblewrap would only wait for the init. Without it, the init is the supervisor's child.
    kill KILL => $sandbox->{bwrap};
    ( $sandbox->{init} ) = $report =~ /"child-pid":[ ](\d+)/x;
    note( init => $sandbox->{init} ) if $container->{status};
    return;
}

# Where the host sees the container's root, as a prefix for absolute paths.
sub root_of {
    my ($container) = @_;
    await_sandbox($container);
    return $container->{sandbox} ? "/proc/$container->{sandbox}{init}/root$container->{root}" : q{};
}

# The kernel kills everything in a sandbox whose init has died.
sub has_lost_sandbox {
    my ($container) = @_;
    return $container->{sandbox} && !-e root_of($container);
}

# Like spawn, with the child in the container's sandbox. A process can put only its children into another pid
# namespace, so a helper forks the child and ends. The caller adopts the child, and gets its pid on the host.
# It is the helper that waits for a new sandbox, so that its fork takes none of the launch's time.
sub spawn_inside {
    my ( $container, @call ) = @_;
    my $sandbox = $container->{sandbox} or return spawn(@call);
    pipe my $outlet, my $inlet or die "cannot make a pipe: $!\n";
    my $helper = spawn(
        sub {
            await_sandbox($container);
            my $inside = join_outer_namespaces( $sandbox->{init}, root_of($container) );
            syswrite $inlet, "$sandbox->{init} " . spawn( \&join_and_call, $sandbox, $inside, @call );
        }
    );
    close $inlet;
    waitpid $helper, 0;
    sysread $outlet, my $pids, POSIX::PIPE_BUF or POSIX::_exit($CANNOT_RUN);    # The helper has said why.
    ( $sandbox->{init}, my $pid ) = split q{ }, $pids;
    return $pid;
}

# Without root, bubblewrap nests two user namespaces. Only the outer one has the right to join the others.
sub join_outer_namespaces {
    my ( $init, $root ) = @_;
    my %inside = map { $_ => open_path("/proc/$init/ns/$_") } qw(user mnt pid ipc);
    $inside{root} = open_path($root);
    if ( readlink("/proc/$init/ns/user") eq readlink '/proc/self/ns/user' ) {
        delete $inside{user};
    }
    else {
        my $outer = ioctl $inside{mnt}, $NS_GET_USERNS, 0 or die "cannot find the sandbox's owner: $!\n";
        delete $inside{user} if ( POSIX::fstat($outer) )[1] == ( stat $inside{user} )[1];
        join_namespace($outer);
        POSIX::close($outer);
    }
    join_namespace( fileno delete $inside{$_} ) for qw(pid ipc);
    return \%inside;
}

sub join_and_call {
    my ( $sandbox, $inside, $function, @arguments ) = @_;
    $sandbox->{own_pid} = readlink '/proc/self';

    # From here on, a module would come from the container's files.
    local @INC = ();
    join_namespace( fileno $inside->{mnt} );
    chdir $inside->{root} and chroot q{.} or die "cannot enter the sandbox's root: $!\n";
    join_namespace( fileno $inside->{user} ) if $inside->{user};
    %{$inside} = ();
    return $function->(@arguments);
}

# The pid of the process that spawn_inside has made, as the node knows it.
sub pid_on_host {
    my ($container) = @_;
    return $container->{sandbox} ? $container->{sandbox}{own_pid} : $$;
}

# An image is a stranger's program, so even a node that runs containers as root gives it few of root's rights.
sub confine_image {
    prctl( SET_NO_NEW_PRIVS => 1 );
    return if $> != 0;
    prctl( CAPBSET_DROP => $_ ) for grep { !$KEPT_CAPABILITY{$_} } 0 .. 63;
    return;
}

# Makes a sandbox and joins it, as a launch does. Dies with the cause if the host does not allow that.
sub try_sandbox {
    my ( $root, @command ) = @_;
    my $container = { root => $root, bwrap => \@command };
    start_sandbox($container);
    waitpid spawn_inside( $container, sub { } ), 0;
    my $code = exit_code($?);
    close $container->{sandbox}{hold};
    waitpid $_, 0 for @{ $container->{sandbox} }{qw(bwrap init)};
    return $code;
}

# Makes this process the parent of its descendants' orphans. Only Linux can.
sub adopt_orphans {
    return prctl( SET_CHILD_SUBREAPER => 1 );
}

sub prctl {
    my ( $option, $value ) = @_;
    return $CALL{prctl} && syscall $CALL{prctl}, $PRCTL{$option}, $value, 0, 0, 0;
}

sub join_namespace {
    my ($descriptor) = @_;
    syscall( $CALL{setns}, 0 + $descriptor, 0 ) == 0 or die "cannot join a namespace: $!\n";
    return;
}

sub open_path {
    my ($path) = @_;
    sysopen my $handle, $path, POSIX::O_RDONLY or die "cannot open $path: $!\n";
    return $handle;
}

1;
