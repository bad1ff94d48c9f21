# shellcheck shell=bash disable=SC2154 # setup.sh and fetch_toolkit.sh set the variables
# Part of setup.sh: chooses the CUDA toolkit. A compute capability is written as in sm_86.

# How well a toolkit suits this machine, from worst to best.
CANNOT_COMPILE=0 NO_GPU_RUNS_IT=1 A_GPU_RUNS_IT=2 SUITS=3

# Sets driver to the driver's CUDA version, and gpus to the compute capabilities. Either may be empty.
query_gpus() {
    driver=$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Z ]* Version *: \([0-9][0-9.]*\).*/\1/p' || true)
    mapfile -t gpus < <(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -n 's/^\([0-9][0-9]*\)\.\([0-9]\)[[:space:]]*$/\1\2/p' | sort -nu)
}

# compile_kernel NVCC HOST_COMPILER: builds a small program with all that Rungs needs of a toolkit.
compile_kernel() (
    local work flags
    read -ra flags <<<"$(cached CMAKE_CUDA_FLAGS) ${CUDAFLAGS:-}"
    work=$(mktemp -d) && cd "$work" || exit
    trap 'rm -r "$work"' EXIT
    printf '#include <%s>\n' cublas_v2.h curand.h nvtx3/nvToolsExt.h >libraries.c
    printf '%s\n' '#include <cuda_fp16.h>' '__global__ void kernel() {}' \
        'int main() { kernel<<<1, 1>>>(); }' >kernel.cu
    "$1" ${2:+-ccbin "$2"} "${flags[@]}" -std=c++17 kernel.cu libraries.c -lcublas -lcurand 2>&1
)

# Sets host to a compiler that this nvcc works with, which is empty for its default, or else reason.
find_host_compiler() {
    local hosts=("${CUDAHOSTCXX:-}") log first_log='' other
    if [[ -z ${CUDAHOSTCXX:-} ]]; then
        other=$(cached CMAKE_CUDA_HOST_COMPILER)
        [[ -z $other ]] || hosts=("$other" "")
        # nvcc refuses a gcc newer than itself, so distributions offer older ones beside it.
        for other in g++-{30..9}; do
            if have "$other"; then hosts+=("$other"); fi
        done
        if have "$tools/$fetched_host"; then hosts+=("$tools/$fetched_host"); fi
    fi
    for host in "${hosts[@]}"; do
        host=$(absolute_path "$host")
        log=$(compile_kernel "$1" "$host") && return
        first_log=${first_log:-$log}
    done
    reason="it cannot compile a kernel: $(grep -im1 'error\|fatal\|cannot' <<<"$first_log" || echo "$first_log")"
    return 1
}

# absolute_path PROGRAM: a link keeps its name, which a wrapper such as ccache goes by.
absolute_path() {
    local path
    if path=$(command -v "$1"); then realpath --no-symlinks -- "$path"; else echo "$1"; fi
}

# judge_on_gpus VERSION CAPABILITY...: sets rank and reason for a toolkit that knows those
# capabilities, lowest first.
judge_on_gpus() {
    local version=$1 known=" ${*:2} " oldest=$2 gpu runs=false
    rank=$NO_GPU_RUNS_IT reason=
    if [[ -n $driver ]] && ! at_least "$driver" "${version%%.*}"; then
        reason="the driver is too old for it (driver: CUDA $driver, toolkit: CUDA $version)"
        return
    fi
    for gpu in "${gpus[@]}"; do
        if [[ $known == *" $gpu "* ]]; then
            runs=true
        elif ((gpu < oldest)); then
            reason="CUDA $version has dropped the GPU of compute capability ${gpu%?}.${gpu: -1}"
        else
            reason="CUDA $version is older than the GPU of compute capability ${gpu%?}.${gpu: -1}"
            # Native code runs on later GPUs of its major version. Others need PTX, and a driver
            # compiles none from a toolkit newer than itself.
            if [[ $known == *" ${gpu%?}0 "* ]] || at_least "${driver:-$version}" "$version"; then
                runs=true
            else
                reason+=", and the driver, for CUDA $driver, is too old for its PTX"
            fi
        fi
    done
    if [[ -z $reason ]]; then
        rank=$SUITS
    elif $runs; then
        rank=$A_GPU_RUNS_IT
    fi
}

# judge NVCC: sets rank and host, and reason unless it suits.
judge() {
    local version known
    rank=$CANNOT_COMPILE host=
    version=$("$1" --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p' || true)
    if [[ -z $version ]]; then
        reason="it does not run as nvcc"
    elif ! at_least "$version" 12.0; then
        reason="it is CUDA $version, and Rungs needs 12.0 or later"
    elif find_host_compiler "$1"; then
        mapfile -t known < <("$1" --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -n)
        judge_on_gpus "$version" "${known[@]}"
    fi
}

report_fault() {
    say "$@"
    any_fault=true
}

# consider NVCC: keeps it if it is the best so far, and says what is wrong with it.
consider() {
    local nvcc file rank reason host
    nvcc=$(absolute_path "$1")
    file=$(realpath --canonicalize-missing -- "$nvcc")
    [[ -z ${judged[$file]:-} ]] || return 0
    judged[$file]=1
    judge "$nvcc"
    ((rank == SUITS)) || report_fault "$nvcc: $reason"
    if ((rank > best_rank)); then
        best_rank=$rank best_nvcc=$nvcc best_host=$host
    fi
}

# judge_unfetched VERSION OLDEST_GPU: sets rank and reason. The newest toolkit of a major version
# knows every later GPU that its drivers do.
judge_unfetched() {
    local gpu known=("$2")
    for gpu in "${gpus[@]}"; do
        ((gpu <= $2)) || known+=("$gpu")
    done
    judge_on_gpus "$1" "${known[@]}"
}

# try_to FETCH: in a subshell, since a toolkit that is second best still serves with no network.
try_to() (
    end_on_ctrl_c
    "$1"
)

# Fetches CUDA 12 and considers it, if it would be better and no GPU here can run CUDA 13.
consider_fetching_cuda_12() {
    local rank reason nvcc=$tools/$cuda_12_nvcc
    judge_unfetched "${cuda_13%.*}" "$cuda_13_oldest_gpu"
    ((rank == NO_GPU_RUNS_IT)) || return 0
    judge_unfetched "$cuda_12" "$cuda_12_oldest_gpu"
    ((rank > NO_GPU_RUNS_IT && rank > best_rank)) || return 0
    if ! try_to fetch_cuda_12; then
        report_fault "the toolkit on conda-forge: it could not be fetched"
        return
    fi
    consider "$nvcc"
    # It runs on a GPU here, so it can have lost only by failing to compile.
    if ((best_rank < rank)) && [[ -z ${CUDAHOSTCXX:-} ]] && try_to fetch_gcc; then
        judged=()
        consider "$nvcc"
    fi
}

# Fetches CUDA 13 and considers it, unless it would be no better.
consider_fetching_cuda_13() {
    local rank reason
    judge_unfetched "${cuda_13%.*}" "$cuda_13_oldest_gpu"
    if ((rank < least_rank || rank <= best_rank)); then
        ((rank == SUITS)) || report_fault "the toolkit on PyPI: $reason"
    elif try_to fetch_cuda_13; then
        consider "$tools/$cuda_13_nvcc"
    else
        report_fault "the toolkit on PyPI: it could not be fetched"
    fi
}

list_installed_toolkits() {
    local nvcc
    [[ -z ${CUDACXX:-} ]] || echo "$CUDACXX"
    {
        cached CMAKE_CUDA_COMPILER
        type -ap nvcc || true
        printf '%s\n' /{usr/local,opt}/cuda/bin/nvcc
        printf '%s\n' /usr/local/cuda-*/bin/nvcc | sort --reverse --version-sort
        printf '%s\n' "$tools"/cuda-*/nvidia/cu13/bin/nvcc | grep -v '\.partial/nvidia/'
        echo "$tools/$cuda_12_nvcc"
    } | while IFS= read -r nvcc; do
        [[ ! -x $nvcc ]] || echo "$nvcc"
    done
}

# Exports CUDACXX and CUDAHOSTCXX. A script that has work to do without a GPU sets gpu_is_optional.
need_toolkit() {
    local driver gpus installed nvcc any_fault=false least_rank=$A_GPU_RUNS_IT
    local best_rank=$CANNOT_COMPILE best_nvcc best_host
    local -A judged=()
    [[ -z ${gpu_is_optional:-} ]] || least_rank=$NO_GPU_RUNS_IT
    query_gpus
    mapfile -t installed < <(list_installed_toolkits)
    for nvcc in "${installed[@]}"; do
        consider "$nvcc"
        # The toolkit that the user names need not be the best.
        if [[ $nvcc == "${CUDACXX:-}" ]] && ((best_rank == A_GPU_RUNS_IT)); then best_rank=$SUITS; fi
        ((best_rank < SUITS)) || break
    done
    ((best_rank == SUITS)) || consider_fetching_cuda_12
    ((best_rank == SUITS)) || consider_fetching_cuda_13

    ((best_rank >= least_rank)) || fail "no CUDA toolkit suits this machine. $(advice)"
    if $any_fault; then say "using $best_nvcc"; fi
    export CUDACXX=$best_nvcc CUDAHOSTCXX=$best_host
}

advice() {
    if [[ -n $driver ]] && ! at_least "$driver" 12; then
        echo "Update the driver to one for CUDA 12.0 or later"
    elif ((${#gpus[@]} > 0)) && ((gpus[-1] < cuda_12_oldest_gpu)); then
        echo "Rungs needs a GPU of compute capability 5.0 or later"
    elif ((${#gpus[@]} > 0)) && ((gpus[-1] < cuda_13_oldest_gpu)); then
        echo "Install CUDA 12, and a gcc that it supports"
    elif [[ -n $driver ]] && ! at_least "$driver" 13; then
        echo "Update the driver, or install CUDA 12, and a gcc that it supports"
    else
        echo "Install one, and a gcc that it supports. Name them in CUDACXX and CUDAHOSTCXX"
    fi
}
