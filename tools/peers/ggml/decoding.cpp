// Runs a model with llama-bench's settings: flash attention, an f16 cache, every layer on the GPU, and no sampling.

#include <llama-cpp.h>
#include <sys/mman.h>

#include <map>
#include <random>

#include "checkpoint.h"
#include "data.h"
#include "job.h"

namespace {

llama_model_ptr load(ggml_backend_dev_t device, const Dimensions& dimensions) {
    // A file in memory is never written back to a disk while something is being timed.
    const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(memfd_create("model", 0), "w+b"), fclose);
    require(file != nullptr, "there is no file for the model");
    write_checkpoint(file.get(), dimensions);
    rewind(file.get());

    ggml_backend_dev_t devices[] = {device, nullptr};
    llama_model_params params = llama_model_default_params();
    params.devices = devices;
    params.n_gpu_layers = -1;
    llama_model_ptr model(llama_model_load_from_file_ptr(file.get(), params));
    require(model != nullptr, "the model does not load");
    return model;
}

// Feeds random tokens to an empty context in some steps, and waits for the logits of each step.
class Decoding : public Job {
public:
    Decoding(llama_model* model, int tokens, int steps) : tokens_(tokens), steps_(steps) {
        const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
        std::mt19937 generator;
        for (llama_token& token : tokens_) token = generator() % vocabulary;

        llama_context_params params = llama_context_default_params();
        params.n_ctx = tokens;
        params.swa_full = false;
        params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_ENABLED;
        context_.reset(llama_init_from_model(model, params));
        require(context_ != nullptr, "the model has no context");
        run();
        require_plausible(llama_get_logits_ith(context_.get(), -1), vocabulary);
    }

    int plan(int rounds) override {
        rounds_ = rounds;
        return rounds * steps_;
    }

    void run() override {
        const size_t step = tokens_.size() / steps_;
        for (int round = 0; round < rounds_; round++) {
            llama_memory_clear(llama_get_memory(context_.get()), false);
            for (size_t fed = 0; fed < tokens_.size(); fed += step) {
                require(llama_decode(context_.get(), llama_batch_get_one(&tokens_[fed], step)) == 0, "decoding failed");
                llama_synchronize(context_.get());
            }
        }
    }

private:
    std::vector<llama_token> tokens_;
    int steps_, rounds_ = 1;
    llama_context_ptr context_;
};

}  // namespace

std::unique_ptr<Job> make_decoding(ggml_backend_dev_t device, const Request& r) {
    static std::map<std::vector<int64_t>, llama_model_ptr> models;
    const int tokens = r[0];
    llama_model_ptr& model = models[{r.sizes.begin() + 1, r.sizes.end()}];
    if (!model) model = load(device, {r[1], r[2], r[3], r[4], r[5], r[6], r[7]});
    return std::make_unique<Decoding>(model.get(), tokens, r.kind == "prompt" ? 1 : tokens);
}
