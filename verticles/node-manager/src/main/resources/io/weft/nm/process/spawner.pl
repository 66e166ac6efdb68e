#!/usr/bin/perl
# Forks a supervisor for each of a NodeManager's containers. Spawner.java says why, and writes the
# requests. It uses only what every Perl has, also Debian's perl-base.
#
# A request is a line with its length, and then NAME=VALUE fields that each end in a NUL. The replies
# are the lines "ID started", once the task is in its cgroups, and "ID ended", once its supervisor is gone.
#
# A supervisor records how its task ends, whether or not the spawner and the NodeManager still live.
# It stays outside the task's cgroups, so neither a limit nor a kill reaches it.
use strict;
use warnings;
use POSIX ();

my $CHUNK_BYTES = 65_536;
my $CANNOT_RUN  = 126;
my $NOT_FOUND   = 127;
my @SIGNALS     = qw(HUP INT QUIT TERM PIPE);

POSIX::setsid();
POSIX::sigprocmask( POSIX::SIG_SETMASK, POSIX::SigSet->new );
local @SIG{@SIGNALS} = ('IGNORE') x @SIGNALS;

# It cuts a select short. One that comes just before the select is noticed at the timeout.
local $SIG{CHLD} = sub { };

serve();

sub serve {
    my %id_of;
    my $input = q{};
    while (1) {
        while ( ( my $pid = waitpid -1, POSIX::WNOHANG ) > 0 ) {
            syswrite STDOUT, delete( $id_of{$pid} ) . " ended\n";
        }
        next if !readable( %id_of ? 0.1 : undef, \*STDIN );
        last if !sysread STDIN, $input, $CHUNK_BYTES, length $input;
        while ( my $request = take_request( \$input ) ) {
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
    my %request = map { $_ => [] } qw(attach env arg);
    for ( split /\0/x, substr substr( ${$input}, 0, $header + $bytes, q{} ), $header ) {
        my ( $name, $value ) = split /=/x, $_, 2;
        ref $request{$name} ? push @{ $request{$name} }, $value : ( $request{$name} = $value );
    }
    return \%request;
}

# From here on, standard error is the status file.
sub supervise {
    my ($request) = @_;
    POSIX::setsid();
    local $0 = "weft-supervisor\0$request->{status}";
    open STDERR, '>>', $request->{status} or die "cannot write $request->{status}: $!\n";
    open STDIN,  '<',  $request->{stdin}  or die "cannot read $request->{stdin}: $!\n";
    note( supervisor => $$ );
    note( watchdog   => spawn( \&watch, $request ) ) if $request->{lease};

    my @outputs = map { output_to( $request->{$_} ) } qw(stdout stderr);
    my $task    = spawn( \&run, $request, @outputs );
    close $_ for \*STDIN, \*STDOUT, map { $_->{inlet} } @outputs;
    while ( !waitpid $task, @outputs ? POSIX::WNOHANG : 0 ) {
        @outputs = copy( 1, @outputs );
    }
    my $code = POSIX::WIFSIGNALED($?) ? 128 + POSIX::WTERMSIG($?) : POSIX::WEXITSTATUS($?);

    # The last bytes, and their end. What is open after that belongs to the task's children.
    @outputs = copy( 0, @outputs ) for 1 .. 2;
    note( copier => spawn( sub { @outputs = copy( 1, @outputs ) while @outputs } ) ) if @outputs;
    note( exit   => $code );
    return;
}

# A pipe and not the log itself, which ">/dev/stderr" would truncate.
sub output_to {
    my ($path) = @_;
    my %output = ( unwritten => q{} );
    pipe $output{outlet}, $output{inlet} or die "cannot make a pipe: $!\n";
    open $output{log}, '>>', $path or die "cannot write $path: $!\n";
    return \%output;
}

# Returns those that are still open. On a full disk a pipe is not read, so the task waits for room.
sub copy {
    my ( $seconds, @outputs ) = @_;
    my %ready = map { $_ => 1 }
      readable( $seconds, map { $_->{outlet} } grep { !length $_->{unwritten} } @outputs );
    for my $output (@outputs) {
        if ( $ready{ $output->{outlet} } ) {
            $output->{ended} = !sysread $output->{outlet}, $output->{unwritten}, $CHUNK_BYTES;
        }
        next if !length $output->{unwritten};
        substr $output->{unwritten}, 0, syswrite( $output->{log}, $output->{unwritten} ) // 0, q{};
        note( gap => 1 ) if length $output->{unwritten} && !$output->{met_full_disk}++;
    }
    return grep { !$_->{ended} } @outputs;
}

sub run {
    my ( $request, $stdout, $stderr ) = @_;
    for my $file ( @{ $request->{attach} } ) {
        open my $group, '>', $file or die "cannot open $file: $!\n";
        syswrite $group, '0' or die "cannot enter $file: $!\n";
        close $group;
    }
    give_up_root( $request, $stdout->{inlet}, $stderr->{inlet} ) if defined $request->{uid};
    chdir $request->{dir} or die "cannot enter $request->{dir}: $!\n";
    note( process => $$ );
    syswrite STDOUT, "$request->{id} started\n";

    local @SIG{@SIGNALS} = ('DEFAULT') x @SIGNALS;
    local %ENV = map { split /=/x, $_, 2 } @{ $request->{env} };
    POSIX::dup2( fileno $stdout->{inlet}, 1 );
    POSIX::dup2( fileno $stderr->{inlet}, 2 );
    return become( @{ $request->{arg} } );
}

sub give_up_root {
    my ( $request, @pipes ) = @_;
    my ( $uid,     $gid )   = @{$request}{qw(uid gid)};

    # Only their owner can open them anew, as /dev/stdout and /dev/stderr.
    chown $uid, $gid, @pipes;
    local $! = 0;
    $) = "$gid $request->{groups}";    ## no critic (RequireLocalizedPunctuationVars)
    die "cannot take the groups $request->{groups}: $!\n" if $!;
    POSIX::setgid($gid);
    POSIX::setuid($uid);
    die "cannot become the user $uid: $!\n" if $< != $uid || $> != $uid || 0 + $( != $gid;
    return;
}

# A new file is busy for as long as any process that forked while it was written has not exec'd.
sub become {
    my (@command) = @_;
    local $SIG{__WARN__} = sub { };
    for ( 1 .. 100 ) {
        exec { $command[0] } @command or $! == POSIX::ETXTBSY or last;
        readable(0.01);
    }
    my $code = $! == POSIX::ENOENT ? $NOT_FOUND : $CANNOT_RUN;
    syswrite STDERR, "weft: cannot run $command[0], or its interpreter: $!\n";
    return POSIX::_exit($code);
}

# Kills the container unless SIGTERM comes within each lease.
sub watch {
    my ($request) = @_;
    my $supervisor = getppid;
    close STDOUT;
    my $renewed = 1;
    local $SIG{TERM} = sub { $renewed = 1 };
    while ($renewed) {
        $renewed = 0;
        readable( $request->{lease} );
    }
    note( lapsed => 1 ) if text_of( $request->{status} ) !~ /^exit[ ]/mx;
    my @groups = map { s{[^/]+\z}{cgroup.procs}xr } @{ $request->{attach} };
    kill KILL => map { split q{ }, text_of($_) } @groups;

    # Once the supervisor has seen the task exit, or is gone, its pid may be a stranger's.
    my $status = text_of( $request->{status} );
    kill KILL => $status =~ /^process[ ](\d+)$/mx if getppid == $supervisor && $status !~ /^exit[ ]/mx;
    kill KILL => -getpgrp;
    return;
}

# Runs a function in a child, and returns its pid.
sub spawn {
    my ( $function, @arguments ) = @_;
    my $pid = fork // die "cannot fork: $!\n";
    return $pid if $pid;
    POSIX::_exit(0) if eval { $function->(@arguments); 1 };
    syswrite STDERR, $@;
    return POSIX::_exit($CANNOT_RUN);
}

sub readable {
    my ( $seconds, @handles ) = @_;
    my $bits = q{};
    vec( $bits, fileno $_, 1 ) = 1 for @handles;
    return if select( $bits, undef, undef, $seconds ) <= 0;
    return grep { vec $bits, fileno $_, 1 } @handles;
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
