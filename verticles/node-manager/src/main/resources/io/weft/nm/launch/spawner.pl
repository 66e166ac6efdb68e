#!/usr/bin/perl
# Forks a supervisor for each of a NodeManager's containers. Spawner.java says why, and writes the
# requests. The script uses only what every Perl has, including Debian's perl-base.
#
# A request is a line with its length, and then NAME=VALUE fields that each end in a NUL. The replies
# are the lines "ID started", once the task is in its cgroups, and "ID ended", once its supervisor is gone.
# A request with the field "clock" only asks for the line "ID clock MILLISECONDS".
#
# A supervisor records how its task ends, whether or not the spawner and the NodeManager still live.
# The supervisor stays outside the task's cgroups, so neither a limit nor a kill reaches it.
use strict;
use warnings;
use POSIX ();

my $CHUNK_BYTES = 65_536;
my $CANNOT_RUN  = 126;
my $NOT_FOUND   = 127;
my $BY_SIGNAL   = 128;
my $POLL_SECONDS = 0.01;

# The signals with which a host stops processes.
my @STOP_NAMES   = qw(HUP INT QUIT TERM);
my @STOP_NUMBERS = ( POSIX::SIGHUP, POSIX::SIGINT, POSIX::SIGQUIT, POSIX::SIGTERM );
my %IS_STOP      = map { $_ => 1 } @STOP_NUMBERS, POSIX::SIGKILL;

# These signals are blocked and not ignored, so a new child does not lose a signal that comes
# before the child is ready.
block(@STOP_NUMBERS);
local @SIG{@STOP_NAMES} = ('DEFAULT') x @STOP_NAMES;
local $SIG{PIPE} = 'IGNORE';

# 'weft run' ignores this signal, and the tasks of its embedded cluster must not inherit that.
local $SIG{TTIN} = 'DEFAULT';

require( __FILE__ =~ s{[^/]+\z}{$_}xr ) for qw(sandbox.pl output.pl exec.pl session.pl terminal.pl stdin.pl console.pl);
POSIX::setsid();

# The empty handler makes SIGCHLD interrupt a select. A signal that comes just before the select
# is noticed at the timeout.
local $SIG{CHLD} = sub { };

# "spawner.pl try ROOT BWRAP OPTION..." only tries a sandbox.
exit try_sandbox( @ARGV[ 1 .. $#ARGV ] ) if $ARGV[0] eq 'try';
serve();

sub serve {
    my %id_of;
    my $input = q{};

    # A sandbox's init outlives its supervisor, and the host's own init may reap nothing.
    adopt_orphans();
    while (1) {
        while ( ( my $pid = waitpid -1, POSIX::WNOHANG ) > 0 ) {
            syswrite STDOUT, delete( $id_of{$pid} ) . " ended\n" if $id_of{$pid};
        }
        next if !readable( %id_of ? 0.1 : undef, \*STDIN );
        last if !sysread STDIN, $input, $CHUNK_BYTES, length $input;
        while ( my $request = take_request( \$input ) ) {
            if ( $request->{clock} ) {
                syswrite STDOUT, sprintf "%s clock %.0f\n", $request->{id}, now() * 1000;
                next;
            }
            my $pid = eval { spawn( \&supervise, $request ) };
            $id_of{$pid} = $request->{id} if $pid;
            syswrite STDOUT, "$request->{id} $@" if !$pid;
        }
    }
    return;
}

sub take_request {
    my ($input) = @_;
    my ($bytes) = ${$input} =~ /\A(\d+)\n/x or return;
    my $header = length($bytes) + 1;
    return if length ${$input} < $header + $bytes;
    my %request = map { $_ => [] } qw(attach bwrap env arg check secret);
    for ( split /\0/x, substr substr( ${$input}, 0, $header + $bytes, q{} ), $header ) {
        my ( $name, $value ) = split /=/x, $_, 2;
        ref $request{$name} ? push @{ $request{$name} }, $value : ( $request{$name} = $value );
    }
    return \%request;
}

# The supervisor's main function. Its standard error is the container's status file.
sub supervise {
    my ($request) = @_;
    my $spawner = getppid;
    POSIX::setsid();
    local $0 = "weft-supervisor\0$request->{status}";
    open STDERR, '>>', $request->{status} or die "cannot write $request->{status}: $!\n";
    open STDIN,  '<',  $request->{stdin}  or die "cannot read $request->{stdin}: $!\n";
    note( supervisor => $$ );
    note( watchdog   => spawn( \&watch, $request ) ) if $request->{lease};

    start_sandbox($request);
    open_cgroups($request);
    my $sentinel = start_sentinel($request);
    open_input($request);
    open_console($request) if $request->{console};
    my $listener = $request->{exec} && listen_for_commands($request);
    my $began    = now();
    my @outputs  = map { output_to( $request->{$_} ) } qw(stdout stderr);
    my $task     = spawn_inside( $request, \&run, $request, @outputs );
    close $_ for \*STDIN, \*STDOUT, map { $_->{inlet} } @outputs;
    while ( ( my $ended = waitpid -1, @outputs || $listener ? POSIX::WNOHANG : 0 ) != $task ) {
        if ( $ended == $sentinel ) {
            note_interruption($?);
        }
        elsif ($ended) {
            notice_end_of_feeder( $ended, $?, $task );
        }
        else {
            @outputs = copy_at_readers_pace( $listener, @outputs );
            accept_command( $request, $listener ) if $listener;
        }
    }
    my $code = exit_code($?);
    note( interrupted => POSIX::SIGKILL ) if has_lost_sandbox($request);
    stop_listening($listener)             if $listener;
    copy_the_rest(@outputs);
    note( exit => $code );
    stop_sentinel( $sentinel, sentinel_seconds( $code, now() - $began, getppid != $spawner ) );
    note( settled => 1 );
    await_console($request) if $request->{console};
    return;
}

# A task may answer SIGTERM with any exit code, so the code cannot show that its host stopped it.
# The sentinel can: it idles in the task's cgroups, and dies of any signal that is sent to them all.
# The sentinel enters first, because a host that signals a cgroup begins with the oldest member.
sub start_sentinel {
    my ($request) = @_;
    pipe my $entered, my $entering or die "cannot make a pipe: $!\n";
    my $pid = spawn(
        sub {
            local @SIG{qw(USR1 USR2 VTALRM)} = qw(IGNORE IGNORE DEFAULT);
            block();
            enter_cgroups($request);
            close $_ for \*STDIN, \*STDOUT, $entering;
            sleep while 1;
        }
    );
    note( sentinel => $pid );
    close $entering;
    readline $entered;
    return $pid;
}

# How many seconds the sentinel stays after the task, in case a host signals the task first. A task
# that ends by itself this shortly before a stop runs again, and each exit is reported this much later.
sub sentinel_seconds {
    my ( $code, $ran_seconds, $node_is_down ) = @_;
    return 0.5 if $IS_STOP{ $code - $BY_SIGNAL };
    return $node_is_down || $ran_seconds > 5 ? 0.1 : $ran_seconds / 50;
}

# The kernel keeps the first fatal signal, so the sentinel's status shows any earlier stop.
sub stop_sentinel {
    my ( $pid, $seconds ) = @_;
    my $ended = waitpid $pid, POSIX::WNOHANG;
    for ( 1 .. $seconds / $POLL_SECONDS ) {
        last if $ended;
        readable($POLL_SECONDS);
        $ended = waitpid $pid, POSIX::WNOHANG;
    }
    if ( !$ended ) {
        kill $_ => $pid for qw(VTALRM CONT);
        $ended = waitpid $pid, 0;
    }
    note_interruption($?) if $ended == $pid;
    return;
}

sub note_interruption {
    my ($status) = @_;
    my $signal = POSIX::WIFSIGNALED($status) ? POSIX::WTERMSIG($status) : 0;
    note( interrupted => $signal ) if $IS_STOP{$signal};
    return;
}

sub run {
    my ( $request, $stdout, $stderr ) = @_;

    # The task gets its own process group, so its "kill 0" spares the supervisor and the sentinel.
    $request->{console} ? POSIX::setsid() : POSIX::setpgid( 0, 0 );
    enter_container( $request, $stdout->{inlet}, $stderr->{inlet} );
    note( process => pid_on_host($request) );

    # The lease is checked after the pid is noted, so a watchdog that wakes later finds the pid.
    return note( lapsed => 1 ) if $request->{lease} && now() >= $request->{lease_end};
    syswrite STDOUT, "$request->{id} started\n";
    return run_on_console($request) if $request->{console};
    POSIX::dup2( fileno $stdout->{inlet}, 1 );
    POSIX::dup2( fileno $stderr->{inlet}, 2 );
    return exec_as_task( $request, @{ $request->{arg} } );
}

sub enter_container {
    my ( $request, @pipes ) = @_;
    enter_cgroups($request);
    give_up_root( $request, @pipes ) if defined $request->{uid};
    if ( $request->{sandbox} && $request->{root} ne q{/} ) {
        confine_image();

        # Docker makes a working folder that the image lacks.
        mkdir substr $request->{dir}, 0, pos $request->{dir} while $request->{dir} =~ m{[^/]+}gx;
        chdir $request->{dir} or die "its image has no working folder $request->{dir}: $!\n";
        return;
    }
    chdir $request->{dir} or die "cannot enter $request->{dir}: $!\n";
    return;
}

# A sandbox has no writable path to the cgroups, so the supervisor keeps their files open.
sub open_cgroups {
    my ($request) = @_;
    for my $file ( @{ $request->{attach} } ) {
        sysopen $request->{cgroups}{$file}, $file, POSIX::O_WRONLY or fail_to_enter( $file, $! );
    }
    return;
}

sub enter_cgroups {
    my ($request) = @_;
    for my $file ( @{ $request->{attach} } ) {
        syswrite $request->{cgroups}{$file}, '0' or fail_to_enter( $file, $! );
    }
    return;
}

# The node has only just made the cgroup. If the cgroup is gone, the host has removed it.
sub fail_to_enter {
    my ( $file, $error ) = @_;
    note( interrupted => 0 ) if $error == POSIX::ENOENT || $error == POSIX::ENODEV;
    die "cannot enter $file: $error\n";
}

sub give_up_root {
    my ( $request, @pipes ) = @_;
    my ( $uid,     $gid )   = @{$request}{qw(uid gid)};

    # Only the owner of the pipes can open them again, as /dev/stdout and /dev/stderr.
    chown $uid, $gid, @pipes;
    local $! = 0;
    $) = "$gid $request->{groups}";    ## no critic (RequireLocalizedPunctuationVars)
    die "cannot take the groups $request->{groups}: $!\n" if $!;
    POSIX::setgid($gid);
    POSIX::setuid($uid);
    die "cannot become the user $uid: $!\n" if $< != $uid || $> != $uid || 0 + $( != $gid;
    return;
}

# Executes the command, and retries while its file is busy. A new file stays busy until every
# process that forked while the file was being written has exec'd.
sub exec_as_task {
    my ( $request, @command ) = @_;
    block();
    local $SIG{PIPE}     = 'DEFAULT';
    local %ENV           = map { split /=/x, $_, 2 } @{ $request->{env} };
    local $SIG{__WARN__} = sub { };
    for ( 1 .. 100 ) {
        exec { $command[0] } @command or $! == POSIX::ETXTBSY or last;
        readable($POLL_SECONDS);
    }
    my $code = $! == POSIX::ENOENT ? $NOT_FOUND : $CANNOT_RUN;
    syswrite STDERR, "weft: cannot run $command[0], or its interpreter: $!\n";
    return POSIX::_exit($code);
}

# The watchdog, which kills the container when its lease ends. Each SIGTERM renews the lease.
sub watch {
    my ($request) = @_;
    open STDOUT, '>', '/dev/null' or die "cannot write /dev/null: $!\n";
    my $end = $request->{lease_end};
    local $SIG{TERM} = sub { $end = now() + $request->{lease} };
    block( grep { $_ != POSIX::SIGTERM } @STOP_NUMBERS );

    # Each wait is short, since a signal that comes just before a wait is handled only after it.
    readable(0.05) while now() < $end;
    note( lapsed => 1 ) if text_of( $request->{status} ) !~ /^exit[ ]/mx;
    my @groups = map { s{[^/]+\z}{cgroup.procs}xr } @{ $request->{attach} };
    kill KILL => map { split q{ }, text_of($_) } @groups;

    # The task's pid may have been reused by now. Joining its process group rules that out, since
    # only a group of this session can be joined.
    my @process_groups = (getpgrp);
    my ($task) = text_of( $request->{status} ) =~ /^process[ ](\d+)$/mx;
    push @process_groups, $task if $task && POSIX::setpgid( 0, $task );
    kill KILL => map { -$_ } @process_groups;
    return;
}

# Runs a function in a child, and returns its pid.
sub spawn {
    my ( $function, @arguments ) = @_;
    my $pid = fork // die "cannot fork: $!\n";
    return $pid if $pid;
    let_go_of_input();
    POSIX::_exit(0) if eval { $function->(@arguments); 1 };
    syswrite STDERR, $@;
    return POSIX::_exit($CANNOT_RUN);
}

sub exit_code {
    my ($status) = @_;
    return POSIX::WIFSIGNALED($status) ? $BY_SIGNAL + POSIX::WTERMSIG($status) : POSIX::WEXITSTATUS($status);
}

sub readable {
    my ( $seconds, @handles ) = @_;
    my $bits = bits_of(@handles);
    return if select( $bits, undef, undef, $seconds ) <= 0;
    return grep { vec $bits, fileno $_, 1 } @handles;
}

sub bits_of {
    my (@handles) = @_;
    my $bits = q{};
    vec( $bits, fileno $_, 1 ) = 1 for @handles;
    return $bits;
}

# Blocks these signals, and no others.
sub block {
    my (@signals) = @_;
    return POSIX::sigprocmask( POSIX::SIG_SETMASK, POSIX::SigSet->new(@signals) );
}

# Seconds on a clock that all processes share, and that nobody sets.
sub now {
    return ( POSIX::times() )[0] / POSIX::sysconf(POSIX::_SC_CLK_TCK);
}

sub note {
    my ( $fact, $number ) = @_;
    return syswrite STDERR, "$fact $number\n";
}

sub text_of {
    my ($path) = @_;
    open my $file, '<', $path or return q{};
    my $text = join q{}, readline $file;
    close $file;
    return $text;
}
